"""The actors and thinkers that can play Doom: the library's, and Doom's own built-ins.

Doom's own are imported when asked for, so that a host that only fronts a model never loads scipy.
"""

from collections.abc import Callable

from system_switch.actor import Actor
from system_switch.models import roster
from system_switch.thinker import Thinker

FetchLevel = Callable[[str, str], bytes]


def open_actor(spec: str) -> Actor:
    return roster.open_actor(spec, {"oracle": _oracle})


def open_thinker(spec: str, fetch_level: FetchLevel | None = None) -> Thinker:
    """Without `fetch_level`, the planner finds its level in this process."""
    return roster.open_thinker(spec, {"planner": lambda: _planner(fetch_level)})


def _oracle() -> Actor:
    from switch_doom.oracle import Oracle

    return Oracle()


def _planner(fetch_level: FetchLevel | None) -> Thinker:
    from switch_doom.level.store import local_level
    from switch_doom.planner import Planner

    return Planner(fetch_level or local_level)
