"""Which of the known monsters press the player, and how hard."""

from switch_doom.facts import Inventory
from switch_doom.perception.things import Thing
from switch_doom.perception.world import World
from switch_doom.tactics import THREAT_RANGES, damage_in_hand, firepower, loaded
from switch_doom.things import BARREL, MONSTERS, WEAPONS, Attack, Monster
from switch_doom.units import TICS_PER_SECOND

BARREL_AS_MONSTER = Monster(20, 10, Attack.MELEE, 0.1)
# A monster that has left the screen is still fought if it was seen this lately.
FRESH_TICS = 2 * TICS_PER_SECOND
# A fight that would take longer than this is better run from.
LONGEST_FIGHT_S = 12
HIT_MEMORY_TICS = 12


def as_monster(thing: Thing) -> Monster:
    return MONSTERS.get(thing.name, BARREL_AS_MONSTER)


def best_firepower(inventory: Inventory, monster: Monster, distance: float) -> float:
    weapons = (WEAPONS[key] for key in inventory.weapons)
    return max(firepower(w, monster, distance) for w in weapons if loaded(w, inventory))


def urgency(world: World, thing: Thing) -> float:
    """The harm that killing it first prevents, for each second that this takes; 0 if it can wait."""
    monster, inventory = as_monster(thing), world.inventory
    distance = world.body.distance(thing.x, thing.y)
    if world.tic < thing.out_of_reach_until:
        return 0
    hunted = thing.name in world.level.bosses and world.visible(thing) and damage_in_hand(inventory)
    if world.tic >= thing.in_the_way_until and not hunted:
        if thing.name == BARREL or distance > THREAT_RANGES[monster.attack] + thing.radius:
            return 0
        if world.tic - thing.seen_tic > FRESH_TICS or damage_in_hand(inventory) < monster.health:
            return 0
        if monster.attack is Attack.MELEE and abs(thing.z - world.body.z) > 64 < distance - 100:
            return 0
        if monster.health > LONGEST_FIGHT_S * best_firepower(
            inventory, monster, min(distance, 300)
        ):
            return 0
    seconds = 0.5 + monster.health / max(best_firepower(inventory, monster, distance), 1)
    nearness = 1 / (1 + distance / (600 if monster.attack is Attack.HITSCAN else 250))
    return monster.danger * nearness / seconds * (1 if world.visible(thing) else 0.5)


def ranked_enemies(world: World) -> list[tuple[Thing, bool]]:
    """Monsters, and barrels in the way, the most urgent first; and whether each is pressing."""
    rated = [
        (urgency(world, thing), thing)
        for thing in world.things.targets.values()
        if thing.name != BARREL or world.tic < thing.in_the_way_until
    ]
    rated.sort(key=lambda pair: (-pair[0], world.body.distance(pair[1].x, pair[1].y)))
    return [(thing, rating > 0) for rating, thing in rated]


def under_threat(world: World) -> bool:
    return any(urgency(world, thing) for thing in world.things.targets.values())


def shot_from_hiding(world: World) -> bool:
    fresh = world.tic - world.hit_tic < HIT_MEMORY_TICS and world.hit_tic >= world.answered_tic
    return fresh and not any(
        world.tic - thing.seen_tic < HIT_MEMORY_TICS and thing.name != BARREL
        for thing in world.things.targets.values()
    )
