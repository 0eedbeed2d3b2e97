"""The commands of a fight: shoot, retreat, and turn to an unseen attacker."""

from switch_doom.executor.footwork import Footwork, evade
from switch_doom.executor.intent import BlockedError, Course, Intent, UnavailableError
from switch_doom.executor.refuge import cover, escape
from switch_doom.perception.splash import SAFE_FROM_BLAST, would_hurt_self
from switch_doom.perception.things import Thing
from switch_doom.perception.threats import as_monster, worst_threat
from switch_doom.perception.world import World
from switch_doom.tactics import AIMED_PERIODS, AUTOAIM_RANGE
from switch_doom.things import BARREL, MONSTERS, WEAPONS, Attack, Weapon
from switch_doom.units import TICS_PER_SECOND, Point

FIGHT_BLINK_TICS = 3
LOST_TICS, STALE_TICS = 12, 7
PATIENCE_TICS = 60
# The time that it takes to step out of cover.
READY_TICS = 14
# With no damage done for this long, the target is taken to be out of reach for a while.
FRUITLESS_TICS = 3 * TICS_PER_SECOND
# The view is kept on the target for this long before a shot.
AIMING_TICS = 9
RAPID_TICS = 5
CHASED_RANGE = 120
RETREAT_TICS = 2 * TICS_PER_SECOND


def shoot(world: World, target_id: int) -> Course:
    target = world.things.targets.get(target_id)
    if target is None:
        raise UnavailableError("the target is gone")
    started = world.tic
    dealt, fired_tic, velocity = world.look.damage_dealt, -99, None
    while target_id in world.things.targets:
        if world.look.damage_dealt > dealt:
            target.wounds += world.look.damage_dealt - dealt
            dealt, target.fruitless_tics = world.look.damage_dealt, 0
        target.attacked_tic = world.tic
        weapon = WEAPONS[world.inventory.held]
        # A player who hides from flames expects neither to see nor to hurt anything.
        started = world.tic if world.burning else started
        target.fruitless_tics += not world.burning
        if world.tic - max(target.seen_tic, started) > LOST_TICS and not _reloading(world, weapon):
            del world.things.targets[target_id]
            return
        if target.fruitless_tics > FRUITLESS_TICS:
            target.fruitless_tics, target.times_given_up = 0, target.times_given_up + 1
            target.out_of_reach_until = world.tic + 3 * FRUITLESS_TICS * target.times_given_up
            target.out_of_reach_at = world.body.distance(target.x, target.y)
            raise BlockedError("the shots do not reach it")
        if world.just_looked or velocity is None:
            velocity = _stance(world, target, weapon)
        # A monster shows round a corner before its middle can be hit. The geometry may be wrong
        # about one that flies, so the player does not hold its fire for long.
        exposed = target.fruitless_tics > PATIENCE_TICS or world.clear_to(target)
        attack = exposed and _should_fire(world, target, weapon, fired_tic)
        fired_tic = world.tic if attack else fired_tic
        aim = world.body.bearing(*_aim_point(world, target, weapon))
        yield Intent(
            *(velocity, aim, True, attack),
            blink_tics=_blink_tics(world, target, weapon),
            watchful=world.tic > started + 2 and _can_glance(world, weapon, fired_tic),
        )


def _blink_tics(world: World, target: Thing, weapon: Weapon) -> int:
    """A bump that goes unnoticed for a tic spoils the aim, so a shot on the move needs a look."""
    if world.tic - target.seen_tic > 4 and world.visible(target):
        return 1
    if _reloading(world, weapon):
        return 4
    near = world.body.distance(target.x, target.y) < 500
    return 2 if near and world.body.speed > 3 else FIGHT_BLINK_TICS


def _reloading(world: World, weapon: Weapon) -> bool:
    return world.tic - world.fired_tic < weapon.period_tics - READY_TICS


def _can_glance(world: World, weapon: Weapon, fired_tic: int) -> bool:
    """While reloading, or holding fire. A rapid weapon wastes a round at worst."""
    if weapon.period_tics < RAPID_TICS:
        return world.tic % 8 < 3
    since = world.tic - world.fired_tic
    return (
        0 <= since < weapon.period_tics - AIMING_TICS or world.tic - fired_tic > weapon.period_tics
    )


def _aim_point(world: World, target: Thing, weapon: Weapon) -> Point:
    lead = 0.0
    if weapon.missile_speed:
        lead = min(12, world.body.distance(target.x, target.y) / weapon.missile_speed / 2)
    return target.x + target.vx * lead, target.y + target.vy * lead


def _should_fire(world: World, target: Thing, weapon: Weapon, fired_tic: int) -> bool:
    distance = world.body.distance(target.x, target.y)
    in_sight = world.visible(target) and world.tic - target.seen_tic <= STALE_TICS
    if not in_sight or would_hurt_self(world, target, weapon):
        return False
    if weapon.ammo is None:
        return distance < weapon.sure_range + target.radius + 16
    if distance > AUTOAIM_RANGE and abs(target.z - world.body.z) > 24:
        return False
    if weapon.key in AIMED_PERIODS and distance > weapon.sure_range * target.radius / 20:
        # The trigger must be up when the weapon is ready again, or the next bullet strays.
        cycle = 9 if weapon.key == "chaingun" else 19
        ready = world.look.weapon_ready and world.looked_tic > fired_tic
        return bool(ready) or world.tic - fired_tic in (cycle, cycle + 1)
    # Only a monster with a gun is worth the shells that miss at long range.
    scatter = 3 if as_monster(target).attack is Attack.HITSCAN else 1.8
    return distance < scatter * weapon.sure_range * target.radius / 20


def _stance(world: World, target: Thing, weapon: Weapon) -> Point:
    """Keep the target in sight and in range, and out of the way of all else."""
    facing = world.body.bearing(target.x, target.y)
    others = [t for t in _close_by(world) if weapon.ammo is not None or t is not target]
    chasers = [
        t for t in others if t.name != BARREL and MONSTERS[t.name].attack is not Attack.HITSCAN
    ]
    way = cover(world, target, _reloading(world, weapon)) if world.burning else None
    if way is not None:
        return evade(world, way, facing)
    if not world.burning and any(
        world.body.distance(t.x, t.y) < CHASED_RANGE + t.radius for t in chasers
    ):
        return evade(world, escape(world, chasers), facing)
    footwork = Footwork(world, facing)
    nearest, furthest = _range_for(target, weapon)
    distances = footwork.distances(target)
    footwork.costs += 0.04 * (nearest - distances).clip(0) + 0.02 * (distances - furthest).clip(0)
    footwork.keep_off(others)
    footwork.take_cover(target, _reloading(world, weapon))
    if (way := cover(world, target, _reloading(world, weapon))) is not None:
        footwork.prefer(way, 16)
    elif _under_missiles(world):
        footwork.circle(target)
    else:
        footwork.prefer((0, 0), 1)
    return footwork.best()


def _under_missiles(world: World) -> bool:
    return bool(world.missiles.incoming) or any(
        thing.name != BARREL
        and MONSTERS[thing.name].attack is Attack.MISSILE
        and world.tic - thing.seen_tic < 2 * TICS_PER_SECOND
        and world.body.distance(thing.x, thing.y) < 60 * MONSTERS[thing.name].danger + 200
        for thing in world.things.targets.values()
    )


def _range_for(target: Thing, weapon: Weapon) -> tuple[float, float]:
    if target.name == BARREL:
        return max(SAFE_FROM_BLAST + 70, weapon.safe_range), 450
    if weapon.ammo is None:
        return 0, target.radius + 30
    sure = weapon.sure_range * target.radius / 20
    closeness = 2 if MONSTERS[target.name].attack is Attack.HITSCAN else 1.1
    furthest = AUTOAIM_RANGE - 100 if weapon.key in AIMED_PERIODS else min(sure * closeness, 800)
    return max(weapon.safe_range * 1.3, min(MONSTERS[target.name].berth, sure)), furthest


def _close_by(world: World) -> list[Thing]:
    return [t for t in world.things.targets.values() if world.body.distance(t.x, t.y) < 420]


def retreat(world: World) -> Course:
    started, velocity = world.tic, None
    while world.tic - started < RETREAT_TICS:
        monsters = [thing for thing in world.things.targets.values() if thing.name != BARREL]
        if not monsters:
            if world.tic == started:
                raise UnavailableError("there is nothing to retreat from")
            return
        nearest = min(monsters, key=lambda thing: world.body.distance(thing.x, thing.y))
        facing = world.body.bearing(nearest.x, nearest.y)
        if world.just_looked or velocity is None:
            velocity = evade(world, escape(world, monsters), facing)
        yield Intent(velocity, facing, blink_tics=FIGHT_BLINK_TICS, watchful=True)


def face_attacker(world: World) -> Course:
    """Look where the last hit came from, and all around."""
    world.answered_tic = world.tic + TICS_PER_SECOND // 2
    velocity = Footwork(world, world.hit_bearing).best() if world.missiles.incoming else None
    for turn in range(0, 360, 90):
        yield Intent(velocity, world.hit_bearing + turn, aim=True, blink_tics=1)
        if worst_threat(world):
            return
