"""A rocket leaves a moment after the trigger is pulled, whatever the command is by then."""

from switch_doom.executor.intent import Intent
from switch_doom.perception.splash import LAUNCH_TICS, rocket_gets_clear
from switch_doom.perception.world import World
from switch_doom.things import WEAPONS

# Tried in order, when the line of fire has closed.
SWERVES = (0, 15, -15, 35, -35, 70, -70, 110, -110, 180)


class Launch:
    def __init__(self, world: World) -> None:
        self._world = world
        self._until_tic, self._bearing = -1, 0.0

    def steer(self, intent: Intent) -> Intent:
        """The intent, facing open air for as long as a rocket may be about to leave."""
        world = self._world
        if intent.attack and intent.face is not None and WEAPONS[world.inventory.held].safe_range:
            self._until_tic, self._bearing = world.tic + LAUNCH_TICS, intent.face
        elif world.tic <= self._until_tic:
            bearings = (self._bearing + swerve for swerve in SWERVES)
            clear = (b for b in bearings if rocket_gets_clear(world, b, 0, 1))
            self._bearing = next(clear, self._bearing)
        else:
            return intent
        return intent._replace(face=self._bearing, aim=True, use=False, watchful=False)
