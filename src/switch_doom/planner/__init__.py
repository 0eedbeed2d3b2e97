"""The built-in thinker: a search over the level, from what the game tells it."""

from switch_doom.planner.planner import Planner

__all__ = ["Planner"]
