"""How fast each place of a trail may be taken."""

import math

import numpy as np

from switch_doom.level.raster import CELL
from switch_doom.perception.world import World
from switch_doom.units import RUN_SPEED, STEP_HEIGHT, Flags, Floats, Ints, Places

BRAKING = 1.6
# How far the player faces aside from its way, which must stay on the screen.
ASKANCE_DEGREES = 30
TOP_SPEED = RUN_SPEED / math.cos(math.radians(ASKANCE_DEGREES))
LEDGE_SPEED, CORNER_SPEED, SLOWEST_SPEED = 8.0, 8.0, 1.5
# Where the player has fallen this often, it creeps, and the slower the more often.
TREACHEROUS_FALLS, FALL_RANGE = (2, 4), 128
CREEPING_SPEEDS = (3.5, SLOWEST_SPEED)
# A heading is taken over this many cells.
HEADING_CELLS = 3
# A player who has landed slides on for about as far as it flew in this time.
SLIDING_TICS = 4
_FLIGHT = CELL * np.arange(1.0, 40)


def top_speeds(points: Floats, exposed: Flags, caution: Floats, end_speed: float) -> Floats:
    """As fast as leaves room to brake for each corner, ledge and the end."""
    places, index, last = points @ (1, 1j), np.arange(len(points)), len(points) - 1
    ahead = places[np.minimum(index + HEADING_CELLS, last)] - places
    behind = places - places[np.maximum(index - HEADING_CELLS, 0)]
    bend = abs(np.angle(ahead * behind.conj() + 1e-9))
    limit = np.interp(bend, (0.8, 1.6), (TOP_SPEED + 1, CORNER_SPEED))
    limit = np.where(
        exposed, np.interp(bend, (0.2, 0.8), (RUN_SPEED * 0.8, LEDGE_SPEED * 0.8)), limit
    )
    limit = np.minimum(limit, caution)
    limit[-1] = end_speed
    room = 2 * BRAKING * CELL * index
    return np.asarray(np.sqrt(np.minimum.accumulate((limit**2 + room)[::-1])[::-1] - room))


def cautious_speeds(world: World, points: Floats, patches: Ints) -> Floats:
    """Limits where the player has fallen before, or would overshoot a drop; infinite elsewhere."""
    places = np.asarray(points @ (1, 1j), complex)
    falls = (abs(places[:, None] - world.memory.falls) < FALL_RANGE).sum(axis=1)
    limits = np.interp(falls, TREACHEROUS_FALLS, CREEPING_SPEEDS, left=np.inf)
    floors = world.live_patches.low[patches]
    for edge in np.flatnonzero(np.diff(floors) < -STEP_HEIGHT).tolist():
        brink = slice(max(edge - HEADING_CELLS, 0), edge + 2)
        room = _landing_room(world, places[brink], floors[edge : edge + len(_FLIGHT)].min())
        airtime = math.sqrt(2 * (floors[edge] - floors[edge + 1]))
        limits[brink] = limits[brink].clip(max=max(room / (airtime + SLIDING_TICS), SLOWEST_SPEED))
    return np.asarray(limits)


def _landing_room(world: World, brink: Places, lowest: float) -> float:
    """How far beyond a brink the ground falls below the trail's `lowest`, unless at a wall."""
    heading = brink[-1] - brink[0]
    flight = brink[-2] + heading / abs(heading) * _FLIGHT
    under = world.level.patches.of_cell[world.level.grid.cells(flight.real, flight.imag)]
    free = np.logical_and.accumulate(under >= 0)
    too_low = free & (world.live_patches.low[under] < lowest - STEP_HEIGHT)
    return float(_FLIGHT[too_low].min(initial=np.inf))
