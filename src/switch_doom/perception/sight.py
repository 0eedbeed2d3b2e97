"""Lines of sight over the level's geometry, and the record of the ground that has been in view."""

import numpy as np

from switch_doom.level.heights import Heights
from switch_doom.level.level import Level
from switch_doom.level.raster import CELL, decorated_cells
from switch_doom.perception.body import Body
from switch_doom.units import EYE_HEIGHT, Flags, Floats, Ints, Places

# An item shows on the screen within this distance; from the nearer ones it is harder to miss.
SIGHT_RANGES = (160, 400, 768)
UNSEEN = len(SIGHT_RANGES)
ITEM_HEIGHT = 12
HALF_VIEW_DEGREES = 43
STEEPEST_SLOPE = 0.72
# Smaller patches are slivers along an edge, which are seen with the ground beside them.
NOTABLE_CELLS = 9

_FAN = np.radians(np.linspace(-HALF_VIEW_DEGREES, HALF_VIEW_DEGREES, 40))
_RANGES = np.arange(CELL, SIGHT_RANGES[-1], CELL, dtype=float)
_GRADES = np.searchsorted(SIGHT_RANGES, _RANGES).astype(np.uint8)


def notable_patches(level: Level) -> Flags:
    return level.attainable & (level.patches.size >= NOTABLE_CELLS)


class Sight:
    """It lasts for a whole game, so that ground seen in one life stays seen."""

    def __init__(self, level: Level) -> None:
        self._level = level
        walls = level.data.back < 0
        self._sector = level.sector_of_cell.astype(np.int16)
        # A wall thinner than a cell would let rays through.
        starts, ends = level.data.starts[walls], level.data.ends[walls]
        self._sector[level.grid.near_lines(starts, ends, CELL / 2)[1]] = -1
        self._decorated = np.zeros(level.grid.size, bool)
        self._decorated[decorated_cells(level.grid, level.data, level.sector_of_cell)] = True
        # For each patch, which of the ranges it has been seen within.
        self.obscurity = np.where(notable_patches(level), UNSEEN, 0).astype(np.uint8)

    def sweep(self, body: Body, sectors: Heights) -> None:
        """Note the ground where an item would be on the screen now."""
        angles = (np.radians(body.angle) + _FAN)[:, None]
        cells = self._level.grid.cells(
            body.x + np.cos(angles) * _RANGES, body.y + np.sin(angles) * _RANGES
        )
        seen, slopes = self._in_view(cells, _RANGES, body.z, sectors, ITEM_HEIGHT)
        ray, step = np.nonzero(seen & ((abs(slopes) < STEEPEST_SLOPE) | (_RANGES <= 8 * CELL)))
        patches = self._level.patches.of_cell[cells[ray, step]]
        np.minimum.at(self.obscurity, patches[patches >= 0], _GRADES[step[patches >= 0]])

    def open_air(self, places: Places, z: Floats | float, sectors: Heights) -> Flags:
        """Whether each point is clear of walls, floors and ceilings."""
        sector = self._sector[self._level.grid.cells(places.real, places.imag)]
        return (sector >= 0) & (sectors.low[sector] < z + 8) & (sectors.ceiling[sector] > z)

    def by_decoration(self, places: Places) -> Flags:
        return self._decorated[self._level.grid.cells(places.real, places.imag)]

    def clear(self, origins: Places, z: Floats | float, targets: Places, sectors: Heights) -> Flags:
        """For pairs of points, whether someone standing at one sees a monster at the other."""
        delta = (targets - origins)[..., None]
        length = abs(delta) + 1
        count = int(length.max() / CELL) + 1
        shares = np.arange(1, count + 1) / count
        points = origins[..., None] + delta * shares
        cells = self._level.grid.cells(points.real, points.imag)
        return self._in_view(cells, length * shares, z, sectors, EYE_HEIGHT)[0][..., -1]

    def _in_view(
        self, cells: Ints, ranges: Floats, z: Floats | float, sectors: Heights, up: float
    ) -> tuple[Flags, Floats]:
        """Along rays of cells: whether a point `up` above each floor is in view, and its slope."""
        sector, eye = self._sector[cells], z + EYE_HEIGHT
        floor = np.where(sector < 0, np.inf, sectors.low[sector] - eye) / ranges
        ceiling = (sectors.ceiling[sector] - eye) / ranges
        point = floor + up / ranges
        above = point > np.maximum.accumulate(floor, axis=-1)
        below = point < np.minimum.accumulate(ceiling, axis=-1)
        return above & below, point
