"""Whether a shot would burst near enough to hurt the player."""

import cmath
import math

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
    air = sight.open_air(middle + way * _SIDES[:, None, None], heights - 8, world.outlook.live)
    return bool(air.all() and not sight.by_decoration(middle).any())


def would_hurt_self(world: World, target: Thing, weapon: Weapon) -> bool:
    body = world.body
    bearing, distance = body.bearing(target.x, target.y), body.distance(target.x, target.y)
    for thing in world.things.targets.values():
        near = body.distance(thing.x, thing.y)
        limit = SAFE_FROM_BLAST if thing.name == BARREL else weapon.safe_range * 0.8
        if near >= limit or (thing.name != BARREL and near > distance):
            continue
        off = math.radians((body.bearing(thing.x, thing.y) - bearing + 180) % 360 - 180)
        if abs(off) < 1.5 and abs(math.sin(off)) * near < thing.radius + 20 + near / 10:
            return True
    climb = (target.z - body.z) / max(distance, 1)
    return bool(weapon.safe_range) and not rocket_gets_clear(world, bearing, climb, LAUNCH_TICS)
