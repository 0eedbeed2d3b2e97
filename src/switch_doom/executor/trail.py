"""The next stretch of a route, cell by cell, with the speed that each part allows."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from switch_doom.executor.pace import cautious_speeds, top_speeds
from switch_doom.level.level import COST_PER_DAMAGE
from switch_doom.level.raster import CELL, ranges
from switch_doom.perception.things import Thing
from switch_doom.perception.world import World
from switch_doom.things import BARREL
from switch_doom.units import PLAYER_RADIUS, Flags, Floats, Ints

# What a cell costs besides its length, in cells: beside a wall, beside a drop, and under a body.
WALL_COST, LEDGE_COST, BODY_COST = 0.7, 4.0, 60.0
SMOOTHING_CELLS = 6
BODY_RANGE = 700
_SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_LENGTHS = np.array([1] * 4 + [2**0.5] * 4)


@dataclass(frozen=True, eq=False)
class Trail:
    cells: list[int]
    patches: Ints
    points: list[list[float]]
    speeds: list[float]
    # Whether a drop is near each point, so that no corner may be cut there.
    exposed: list[bool]
    # The places where the next cell lies in another patch, and one of the two can move.
    gates: list[int]
    corridor: set[int]


def lay_trail(
    world: World, route: list[int], goal: Ints, end_speed: float, beyond: dict[int, int]
) -> Trail | None:
    """From the player to the nearest `goal` cell, through `route`'s patches and those beside it.

    A goal cell that is in `beyond` is followed by one more step, to the cell named there.
    """
    level = world.level
    corridor, passable = _corridor(world, route)
    cells = np.sort(level.patches.cells_of(corridor))
    owner = np.searchsorted(corridor, level.patches.of_cell[cells])
    steps, allowed, drops = _steps(world, cells, owner, passable)
    near_drop = _spread(drops, steps, allowed)
    toll = (
        WALL_COST * _spread(np.asarray(~allowed.all(axis=1)), steps, allowed)
        + LEDGE_COST * near_drop
    )
    toll += COST_PER_DAMAGE * level.patches.damage[corridor][owner] + _body_tolls(world, cells)
    costs = np.where(allowed, _LENGTHS * (1 + toll[steps]), np.inf)
    first = np.arange(0, steps.size + 1, steps.shape[1], dtype=np.int32)
    graph = csr_array((costs.ravel(), steps.ravel().astype(np.int32), first), (len(cells),) * 2)
    start = int(np.searchsorted(cells, world.cell))
    distance, previous, _ = dijkstra(
        graph, indices=[start], return_predecessors=True, min_only=True
    )
    ends = np.flatnonzero(np.isin(cells, goal) & np.isfinite(distance))
    if not len(ends):
        return None
    way = [int(ends[distance[ends].argmin()])]
    while way[-1] != start:
        way.append(previous.item(way[-1]))
    way.reverse()
    chosen, exposed = cells[way], near_drop[way] > 0
    if (last := beyond.get(chosen.item(-1))) is not None:
        chosen, exposed = np.append(chosen, last), np.append(exposed, False)
    patches, points = level.patches.of_cell[chosen], level.grid.centres(chosen)
    caution = cautious_speeds(world, points, patches)
    exposed |= np.isfinite(caution)
    points = _smoothed(world, points, exposed, cells[toll <= WALL_COST / 2])
    gates = (patches[1:] != patches[:-1]) & (level.moving[patches[1:]] | level.moving[patches[:-1]])
    speeds = top_speeds(points, exposed, caution, end_speed)
    return Trail(
        *(chosen.tolist(), patches, points.tolist(), speeds.tolist()),
        *(exposed.tolist(), np.flatnonzero(gates).tolist(), {*corridor.tolist(), patches.item(-1)}),
    )


def _smoothed(world: World, points: Floats, exposed: Flags, roomy: Ints) -> Floats:
    """Steps between cells zigzag, and thrust that is spent on steering is lost to speed."""
    index = np.arange(len(points))
    reach = np.minimum(np.minimum(index, index[::-1]), SMOOTHING_CELLS)
    sums = np.vstack([(0, 0), points.cumsum(axis=0)])
    means = (sums[index + reach + 1] - sums[index - reach]) / (2 * reach + 1)[:, None]
    fits = np.isin(world.level.grid.cells(*means.T), roomy) & ~exposed
    return np.where(fits[:, None], means, points)


def _corridor(world: World, route: list[int]) -> tuple[Ints, Flags]:
    """The route's patches and their neighbours, and which can be walked into from which."""
    network = world.level.network
    links, walkable = network.links, world.routes.open & (network.links.jump < 0)

    def walks_from(patches: Ints) -> Ints:
        first = network.first[patches].astype(np.intp)
        rows = ranges(first, network.first[patches + 1] - first)
        return rows[walkable[rows]]

    corridor = np.union1d(route, links.end[walks_from(np.array(route))])
    rows = walks_from(corridor)
    rows = rows[np.isin(links.end[rows], corridor)]
    # A line that does something is crossed only where the route crosses one.
    on_route = np.isin(links.start[rows], route) & np.isin(links.end[rows], route)
    rows = rows[
        (links.crosses[rows] < 0) | np.isin(links.crosses[rows], links.crosses[rows[on_route]])
    ]
    passable = np.eye(len(corridor), dtype=bool)
    passable[
        np.searchsorted(corridor, links.start[rows]), np.searchsorted(corridor, links.end[rows])
    ] = True
    return corridor, passable


def _steps(world: World, cells: Ints, owner: Ints, passable: Flags) -> tuple[Ints, Flags, Flags]:
    """Each cell's eight neighbours, which can be stepped to, and whether a drop lies beside it."""
    level, heights = world.level, world.routes.patches
    beside = cells[:, None] + _SIDES @ (1, level.grid.width)
    sides = np.searchsorted(cells, beside).clip(max=len(cells) - 1)
    free = (cells[sides] == beside) & passable[owner[:, None], owner[sides]]
    here, there = level.patches.of_cell[cells][:, None], level.patches.of_cell[beside]
    lower = heights.high[there] < heights.low[here] - 24
    harmful = level.patches.damage[there] > level.patches.damage[here]
    drops = ((there >= 0) & (lower | harmful)).any(axis=1)
    # A diagonal step is two straight ones, and must be possible in either order.
    turn, back = [1, 2, 3, 0], np.arange(4)
    corners = sides[sides, turn]
    round_both = free & free[sides, turn] & free[:, turn] & free[sides[:, turn], back]
    return np.hstack([sides, corners]), np.hstack([free, round_both]), drops


def _spread(marked: Flags, steps: Ints, allowed: Flags) -> Floats:
    """1 at marked cells, fading over the two rings around them."""
    level = marked.astype(float)
    for _ in range(2):
        level = np.maximum(level, (level[steps[:, :4]] * allowed[:, :4]).max(axis=1) * 0.4)
    return level


def bodies_near(world: World, reach: float) -> list[Thing]:
    """The monsters and barrels that could be in the player's way."""
    body = world.body
    return [
        thing
        for thing in world.things.targets.values()
        if body.distance(thing.x, thing.y) < reach + thing.radius
        and abs(thing.z - body.z) < 72
        and (thing.name == BARREL or world.tic - thing.seen_tic < 20)
    ]


def _body_tolls(world: World, cells: Ints) -> Floats:
    tolls, bodies = np.zeros(len(cells)), bodies_near(world, BODY_RANGE)
    if bodies:
        x, y = world.level.grid.centres(cells).T
        for thing in bodies:
            gap = np.maximum(abs(x - thing.x), abs(y - thing.y)) - thing.radius - PLAYER_RADIUS
            berth = CELL if thing.name == BARREL else 6 * CELL
            tolls += BODY_COST * (gap < 0) + 8 * (gap < berth / 3) + 2 * (gap < berth)
    return tolls
