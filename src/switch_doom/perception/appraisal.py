"""The facts that the actor and the thinker are told, drawn from what the player knows."""

import numpy as np

from switch_doom.facts import (
    Device,
    Enemy,
    Facts,
    Gun,
    Knowledge,
    KnownItem,
    Lesson,
    Supply,
)
from switch_doom.level.specials import Effect
from switch_doom.perception.obstacle import (
    door_at_hand,
    find_obstacle,
    lock_of,
    mechanism_distances,
    metres,
)
from switch_doom.perception.sight import UNSEEN
from switch_doom.perception.splash import would_hurt_self
from switch_doom.perception.things import Thing
from switch_doom.perception.threats import as_monster, ranked_enemies, shot_from_hiding
from switch_doom.perception.world import World
from switch_doom.tactics import BAIT_RANGE, can_take, dash_range, firepower, loaded, worth
from switch_doom.things import ITEMS, MONSTERS, WEAPONS, Ammo, Attack
from switch_doom.units import TICS_PER_SECOND, UNITS_PER_METRE

# The actor is told of what is near; the thinker of everything.
SUPPLY_RANGE = 40 * UNITS_PER_METRE
DEVICE_RANGE = 24 * UNITS_PER_METRE
# The actor takes what it needs on its way; longer errands are a thinker's to plan.
ERRAND_SHARE, CAREFUL_ERRAND_SHARE = 0.4, 0.7
ERRAND_RANGE = 24 * UNITS_PER_METRE
# A thinker that takes longer than this is not waited for.
PAUSE_TICS = 45
SETTLING_TICS = 110
# An errand that keeps being broken off, as by a lift that leaves, is given up after this long.
MOST_SOUGHT_TICS = 8 * TICS_PER_SECOND
CALM_RANGE = 300
SCARCE_BULLETS = 80
WORTH_DRAWING = 250
USUAL_FIGHT = MONSTERS["ChaingunGuy"], 400.0


def appraise(world: World, *, everything: bool = False) -> Facts:
    enemies, found = ranked_enemies(world), find_obstacle(world)
    door = door_at_hand(world, found)
    body, unseen = world.body, world.memory.sight.obscurity == UNSEEN
    return Facts(
        world.inventory,
        tuple(
            Enemy(t.id, t.name, metres(body.distance(t.x, t.y)), world.visible(t), pressing)
            for t, pressing in enemies
        ),
        _supplies(world, np.inf if everything else SUPPLY_RANGE),
        _guns(world, enemies[0][0] if enemies else None),
        _devices(world, everything),
        found[0] if found else None,
        metres(door[1]) if door else None,
        shot_from_hiding(world),
        bool(np.isfinite(world.reach().distance[unseen]).any()),
        world.tic - world.planless_tic < PAUSE_TICS and _calm(world, enemies),
        world.on_harmful_floor(),
    )


def _calm(world: World, enemies: list[tuple[Thing, bool]]) -> bool:
    """Whether it is safe to stand still."""
    near = (world.body.distance(thing.x, thing.y) < CALM_RANGE for thing, _ in enemies)
    return not world.missiles.incoming and not any(near)


def _supplies(world: World, within: float) -> tuple[Supply, ...]:
    supplies, body = [], world.body
    share = CAREFUL_ERRAND_SHARE if world.things.heavy_met else ERRAND_SHARE
    share /= 2 if world.nearly_out() else 1
    barred = world.burning or any(
        world.tic < t.in_the_way_until for t in world.things.targets.values()
    )
    for item in world.things.items.values():
        kind, straight = ITEMS[item.name], body.distance(item.x, item.y)
        if (straight > within and not kind.key) or not can_take(kind, world.inventory):
            continue
        route, safe = route_to(world, item)
        repays = worth(kind, world.inventory, world.things.monsters_met)
        safe &= world.tic >= item.out_of_reach_until and item.sought_tics < MOST_SOUGHT_TICS
        limit = repays if kind.key else min(repays * share, ERRAND_RANGE)
        needed = safe and route < limit and (effort := _effort(world, item)) < limit
        vital = needed and not barred and effort < dash_range(kind, world.inventory)
        reachable = route < np.inf
        distance_m = metres(route if reachable else straight)
        supplies.append(Supply(item.id, item.name, distance_m, reachable, needed, vital))
    supplies.sort(key=lambda s: (not s.vital, not s.needed, not s.reachable, s.distance_m))
    return tuple(supplies)


def _effort(world: World, item: Thing) -> float:
    """The length of the way to an item, with more for each monster that it passes."""
    patches = world.routes.pickup_patches(item.x, item.y, item.precious)
    return float(world.wary_reach().distance[patches].min())


def route_to(world: World, item: Thing) -> tuple[float, bool]:
    """The length of the open route to an item, and whether it is safe to go and come back."""
    patch = world.reach().nearest(world.routes.pickup_patches(item.x, item.y, item.precious))
    if patch is None:
        return np.inf, False
    components = world.routes.components
    length = max(world.reach().distance.item(patch), world.body.distance(item.x, item.y))
    crushed = world.outlook.crushers_run and world.level.under_crusher[patch]
    baited = world.level.near_any(patch, world.memory.deaths, BAIT_RANGE)
    return length, bool(components[patch] == components[world.patch] and not crushed and not baited)


def _guns(world: World, target: Thing | None) -> tuple[Gun, ...]:
    inventory, (monster, distance) = world.inventory, USUAL_FIGHT
    if target:
        monster, distance = as_monster(target), world.body.distance(target.x, target.y)
    settling = world.tic - world.drew_tic < SETTLING_TICS and loaded(
        WEAPONS[inventory.held], inventory
    )
    guns = []
    for weapon in map(WEAPONS.__getitem__, inventory.weapons):
        ready = loaded(weapon, inventory)
        # Heavy ammunition is kept for monsters that are worth it.
        wasted = weapon.missile_speed > 0 and weapon.damage * 3 > monster.health * 2
        power = firepower(weapon, monster, distance) * ready * (0.1 if wasted else 1)
        # The last bullets are kept for monsters that have to be killed from afar.
        if weapon.ammo is Ammo.BULLETS and inventory.rounds(Ammo.BULLETS) < SCARCE_BULLETS:
            power *= 1 if monster.attack is Attack.HITSCAN else 0.45
        if weapon.safe_range and power and target and would_hurt_self(world, target, weapon):
            power *= 0.3
        if weapon.ammo:
            # One that would be empty before the kill is hardly worth drawing.
            in_hand = inventory.rounds(weapon.ammo) * weapon.damage / weapon.per_shot
            power *= 1 if weapon.key == inventory.held else min(1, in_hand / WORTH_DRAWING)
        # Changing again so soon would leave no time for firing.
        power *= 0.3 if settling and weapon.key != inventory.held else 1
        # Fists mean standing within reach of claws.
        power *= 0.2 if weapon.ammo is None else 1
        guns.append(Gun(weapon.key, inventory.rounds(weapon.ammo), ready, round(power)))
    return tuple(guns)


def _devices(world: World, everything: bool) -> tuple[Device, ...]:
    distances, devices, outlook = mechanism_distances(world), [], world.outlook
    offered = np.ones(len(distances), bool) if everything else distances < DEVICE_RANGE
    for index in np.flatnonzero(offered).tolist():
        mechanism = world.level.mechanisms[index]
        effect, reachable = mechanism.special.effect, bool(distances[index] < np.inf)
        if (
            (mechanism.harmful and not everything)
            or mechanism.bosses
            or effect is Effect.EXIT
            or index in outlook.spent
        ):
            continue
        idle = effect is not Effect.TELEPORT and (
            outlook.heading_out(mechanism) or not outlook.would_move(mechanism)
        )
        if everything or not idle:
            distance = distances[index] if reachable else world.body.distance(*mechanism.at)
            uses = outlook.uses[index] + world.memory.duds[index]
            devices.append(
                Device(
                    *(mechanism.command, mechanism.kind, effect.name.lower(), metres(distance)),
                    *(reachable, lock_of(world, mechanism), uses),
                )
            )
    return tuple(sorted(devices, key=lambda device: (not device.reachable, device.distance_m)))


def knowledge(world: World) -> Knowledge:
    outlook, memory, rest = world.outlook, world.memory, world.outlook.rest
    away = (outlook.soon.low != rest.low) | (outlook.soon.ceiling != rest.ceiling)
    return Knowledge(
        *(world.level.id, world.patch, world.inventory),
        *(tuple(rest.low.tolist()), tuple(rest.high.tolist()), tuple(rest.ceiling.tolist())),
        tuple(
            m.index for m in world.level.mechanisms if m.transient and away[list(m.sectors)].any()
        ),
        tuple(sorted(outlook.spent)),
        memory.sight.obscurity.tobytes(),
        tuple(
            KnownItem(item.id, item.name, item.x, item.y) for item in world.things.items.values()
        ),
        tuple(Lesson(*pair) for pair in memory.snags.items()),
        tuple(Lesson(*pair) for pair in memory.duds.items()),
        tuple(Lesson(*pair) for pair in outlook.uses.items()),
        tuple(memory.deaths),
        world.things.monsters_met,
    )
