"""Where to step under fire: out of the way of missiles, and to the right range, on safe ground."""

import numpy as np

from switch_doom.level.network import can_move
from switch_doom.perception.things import Thing
from switch_doom.perception.world import World
from switch_doom.things import BARREL, BLAST_RADIUS, MISSILE_CLEARANCES, MONSTERS, Attack
from switch_doom.units import FRICTION, PLAYER_RADIUS, RUN_SPEED, Floats, Point

# Each way of running is played forward over these tics. The last way is to stop.
_TICS = np.arange(1, 15)
_WAYS = np.append(np.exp(2j * np.pi * np.arange(16) / 16), 0)
_COASTED = np.cumsum(FRICTION ** (_TICS - 1))
_PUSHED = RUN_SPEED * np.cumsum(1 - FRICTION**_TICS)
_BRAKED = np.cumsum(0.7**_TICS)
MISSILE_TICS = np.arange(1, 29)

HIT_COST, FALL_COST, WALL_COST, CLAW_COST = 40.0, 100.0, 4.0, 25.0
CLAW_RANGE = 90
SIGHT_WORTH = 7.0
CIRCLING_WORTH = 6.0
EXPOSURE_COSTS = {Attack.HITSCAN: 0.4, Attack.MISSILE: 0.15, Attack.MELEE: 0}
MOST_SHOOTERS = 4


class Footwork:
    """The paths open to the player over the next half second, and what each would cost."""

    def __init__(self, world: World) -> None:
        self._world = world
        body, level = world.body, world.level
        here, velocity = complex(body.x, body.y), complex(body.vx, body.vy)
        paths = here + velocity * _COASTED + _WAYS[:, None] * _PUSHED
        paths[-1] = here + velocity * _BRAKED
        patches = level.patches.of_cell[level.grid.cells(paths.real, paths.imag)]
        before = np.hstack([np.full((len(paths), 1), world.patch), patches[:, :-1]])
        heights, components = world.live_patches, world.routes.components
        free = (patches >= 0) & can_move(heights, before, patches)
        for thing in world.things.targets.values():
            if body.distance(thing.x, thing.y) < 260 and abs(thing.z - body.z) < 56:
                gap = paths - complex(thing.x, thing.y)
                free &= np.maximum(abs(gap.real), abs(gap.imag)) > thing.radius + PLAYER_RADIUS - 4
        free = np.logical_and.accumulate(free, axis=1)
        unsafe = (heights.low[patches] < heights.low[before] - 24) | (
            components[patches] != components[world.patch]
        )
        harm = np.where(free, level.patches.damage[patches], 0)
        steps = free.sum(axis=1)
        stops = np.where(steps > 0, paths[np.arange(len(paths)), steps - 1], here)
        self.paths = np.where(free, paths, stops[:, None])
        self.costs: Floats = (
            FALL_COST * ((unsafe & free) / _TICS**0.5).max(axis=1)
            + WALL_COST * (1 - steps / len(_TICS))
            + 2 * harm.mean(axis=1)
            + self._missile_costs()
        )

    def _missile_costs(self) -> Floats:
        world, costs = self._world, np.zeros(len(_WAYS))
        paths = self.paths[:, np.minimum(MISSILE_TICS, len(_TICS)) - 1]
        for missile in incoming(world):
            age = world.tic - missile.seen_tic
            flight = complex(missile.x, missile.y) + complex(missile.vx, missile.vy) * (
                MISSILE_TICS + age
            )
            closest = abs(paths - flight).min(axis=1)
            costs += HIT_COST * (1.6 - closest / (1.3 * MISSILE_CLEARANCES[missile.name])).clip(
                0, 1
            )
        return costs

    def keep_off(self, monsters: list[Thing]) -> None:
        """Count the cost of coming within reach of claws, and of barrels that a shot may burst."""
        ends = self.paths[:, [8, -1]]
        for thing in monsters:
            distance = abs(ends - complex(thing.x, thing.y)) - thing.radius
            if thing.name == BARREL:
                self.costs += 5 * (1 - distance / BLAST_RADIUS).clip(0).sum(axis=1)
            elif MONSTERS[thing.name].attack is not Attack.HITSCAN:
                self.costs += CLAW_COST * (1 - distance / CLAW_RANGE).clip(0).sum(axis=1)

    def take_cover(self, target: Thing, reloading: bool) -> None:
        """Count the cost of losing sight of the target, and of being seen by other shooters."""
        world = self._world
        burning = world.tic - world.things.flames_tic < 20
        exposures = {target: -SIGHT_WORTH}
        for thing in world.things.targets.values():
            if thing.name == "Archvile" and burning:
                exposures[thing] = HIT_COST
            elif (
                (reloading or thing is not target)
                and thing.name != BARREL
                and world.tic - thing.seen_tic < 70
            ):
                monster = MONSTERS[thing.name]
                if weight := EXPOSURE_COSTS[monster.attack] * monster.danger:
                    hides = thing is not target or monster.attack is Attack.HITSCAN
                    exposures[thing] = min(weight, SIGHT_WORTH * 0.8) if hides else -SIGHT_WORTH
        things = sorted(exposures, key=lambda thing: -abs(exposures[thing]))[:MOST_SHOOTERS]
        ends = self.paths[:, 9]
        origins = np.stack([ends.real, ends.imag], axis=1)[:, None]
        places = np.array([(thing.x, thing.y) for thing in things])
        seen = world.memory.sight.clear(origins, world.body.z, places, world.outlook.live)
        self.costs += seen @ [exposures[thing] for thing in things]

    def distances(self, thing: Thing) -> Floats:
        return np.asarray(abs(self.paths[:, -1] - complex(thing.x, thing.y)))

    def prefer(self, velocity: Point, weight: float) -> None:
        self.costs += weight * abs(_WAYS - complex(*velocity) / RUN_SPEED)

    def circle(self, target: Thing) -> None:
        """Monsters aim at where the player is, so one who keeps moving sideways is missed."""
        body = self._world.body
        facing = complex(target.x - body.x, target.y - body.y)
        facing /= abs(facing) or 1
        sideways = ((self.paths[:, -1] - complex(*body.at)) / facing).imag
        self.costs -= CIRCLING_WORTH * (abs(sideways) / 110).clip(max=1)
        self.prefer((body.vx, body.vy), 1)

    def best(self) -> Point:
        way = _WAYS[self.costs.argmin()] * RUN_SPEED
        return float(way.real), float(way.imag)


def incoming(world: World) -> list[Thing]:
    """The missiles that will pass near the player within a second."""
    body, near = world.body, []
    for missile in world.things.missiles.values():
        velocity, age = complex(missile.vx, missile.vy), world.tic - missile.seen_tic
        to_player = (complex(body.x - missile.x, body.y - missile.y) - velocity * age) / velocity
        if 0 < to_player.real < 35 and abs(to_player.imag * velocity) < 200:
            near.append(missile)
    return near


def evade(world: World, velocity: Point) -> Point:
    """`velocity`, unless keeping to it would meet a missile."""
    here, wanted = complex(*world.body.at), complex(*velocity)
    for missile in incoming(world):
        flying = complex(missile.vx, missile.vy)
        gap = complex(missile.x, missile.y) + flying * (world.tic - missile.seen_tic) - here
        if (
            abs(gap + (flying - wanted) * MISSILE_TICS[:18]).min()
            < MISSILE_CLEARANCES[missile.name] * 1.4
        ):
            footwork = Footwork(world)
            footwork.prefer(velocity, 6)
            return footwork.best()
    return velocity
