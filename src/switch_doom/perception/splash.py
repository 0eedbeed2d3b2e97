"""Whether a shot would burst near enough to hurt the player."""

import cmath
import math
from collections.abc import Iterable

import numpy as np

from switch_doom.perception.things import Thing
from switch_doom.perception.world import World
from switch_doom.things import BARREL, BLAST_RADIUS, Weapon

SAFE_FROM_BLAST = BLAST_RADIUS + 40
# A rocket leaves this long after the trigger is pulled, and this far above the player's feet.
LAUNCH_TICS, LAUNCH_HEIGHT = 9, 32
_STEPS = np.arange(20, SAFE_FROM_BLAST, 8.0)
_SIDES = np.array([-12j, 12j])


def rocket_gets_clear(world: World, bearing: float, climb: float, delay_tics: int) -> bool:
    """Fired now or after a delay, and whether or not the engine aims it up or down by `climb`."""
    way, body, sight = cmath.exp(1j * math.radians(bearing)), world.body, world.memory.sight
    starts = complex(*body.at) + complex(body.vx, body.vy) * np.array([0, delay_tics])
    middle = starts[:, None] + way * _STEPS
    heights = body.z + LAUNCH_HEIGHT + np.array([0, climb])[:, None, None, None] * _STEPS
    edges, outlook = middle + way * _SIDES[:, None, None], world.outlook
    # A door that is open now may be on its way down.
    air = all(sight.open_air(edges, heights - 8, now).all() for now in (outlook.live, outlook.rest))
    bodies = world.things.targets.values()
    return air and not sight.by_decoration(middle).any() and not _in_line(world, bearing, bodies)


def _in_line(world: World, bearing: float, things: Iterable[Thing]) -> bool:
    """Whether a shot would meet one of these within the range of a blast."""
    way = cmath.exp(1j * math.radians(bearing))
    for thing in things:
        at = (complex(thing.x, thing.y) - complex(*world.body.at)) / way
        beside = abs(at.imag) - thing.radius
        if 0 < at.real < SAFE_FROM_BLAST + thing.radius and beside < 20 + at.real / 10:
            return True
    return False


def would_hurt_self(world: World, target: Thing, weapon: Weapon) -> bool:
    body = world.body
    bearing, distance = body.bearing(target.x, target.y), body.distance(target.x, target.y)
    if weapon.safe_range:
        climb = (target.z - body.z) / max(distance, 1)
        return not rocket_gets_clear(world, bearing, climb, LAUNCH_TICS)
    return _in_line(world, bearing, (t for t in world.things.targets.values() if t.name == BARREL))
