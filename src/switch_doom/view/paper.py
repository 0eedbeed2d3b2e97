"""The paper's view: its facts, option keys and order, and no more.

A closed door is reported but not its lock, and a key only once it has been seen from near by.
"""

from dataclasses import replace

from switch_doom.facts import Facts, Supply
from switch_doom.perception.appraisal import appraise
from switch_doom.perception.obstacle import metres
from switch_doom.perception.world import World
from switch_doom.things import ITEMS, WEAPONS
from switch_doom.units import UNITS_PER_METRE
from switch_doom.view.view import COMMAND, WEAPON
from switch_doom.view.wording import Wording
from system_switch.questions import Option, Question, choice

MOST_ENEMIES, MOST_ITEMS = 3, 4
KEY_RANGE_M = 12


class PaperView:
    name = "paper"

    def __init__(self, say: Wording) -> None:
        self._say = say
        self._keys_noticed: set[int] = set()

    def facts(self, world: World, *, everything: bool = False) -> Facts:
        full = appraise(world)
        enemies = sorted((e for e in full.enemies if e.visible), key=lambda enemy: enemy.distance_m)
        supplies = []
        for item in world.things.items.values():
            distance_m = metres(world.body.distance(item.x, item.y))
            if distance_m <= KEY_RANGE_M:
                self._keys_noticed.add(item.id)
            if not ITEMS[item.name].key or item.id in self._keys_noticed:
                supplies.append(Supply(item.id, item.name, distance_m, True, False))
        supplies.sort(key=lambda supply: supply.distance_m)
        return Facts(
            full.inventory,
            tuple(replace(enemy, pressing=True) for enemy in enemies[:MOST_ENEMIES]),
            tuple(supplies[:MOST_ITEMS]),
            full.guns,
            door_m=full.door_m,
        )

    def state(self, facts: Facts) -> str:
        say, have = self._say, facts.inventory
        guns = "; ".join(say("paper.gun", key=gun.key, rounds=gun.rounds) for gun in facts.guns)
        enemies = "; ".join(self._things("enemy", facts).values())
        lines = [
            say("paper.player", health=have.health, armor=have.armor),
            say("paper.inventory", guns=guns),
            say("paper.enemies", enemies=enemies) if enemies else say("paper.no_enemies"),
        ]
        if facts.supplies:
            lines.append(say("paper.items", items="; ".join(self._things("item", facts).values())))
        if facts.door_m is not None:
            lines.append(say("paper.door", distance_m=facts.door_m))
        return "\n".join(lines)

    def questions(self, facts: Facts) -> tuple[Question, Question]:
        say, guns = self._say, []
        nearest = min((enemy.distance_m * UNITS_PER_METRE for enemy in facts.enemies), default=None)
        for gun in facts.guns:
            weapon = WEAPONS[gun.key]
            in_range = nearest is not None and (
                weapon.ammo is not None or nearest < weapon.sure_range
            )
            flags = {"loaded": gun.loaded, "in_range": in_range}
            words = {name: "yes" if flag else "no" for name, flag in flags.items()}
            guns.append(
                Option(gun.key, say("paper.weapon_option", key=gun.key, rounds=gun.rounds, **words))
            )
        return (
            choice(COMMAND, say("paper.command"), self._menu(facts)),
            choice(
                WEAPON, say("paper.weapon"), [*guns, Option("keep", say("paper.keep"), pinned=True)]
            ),
        )

    def uncut_menu(self, world: World, facts: Facts) -> tuple[Option, ...]:
        return self._menu(facts)

    def _menu(self, facts: Facts) -> tuple[Option, ...]:
        options = [
            Option(f"{verb}_{number}", text, priority)
            for verb, priority in (("shoot", 3), ("collect", 1))
            for number, text in self._things(verb, facts).items()
        ]
        offered = {"open_door": facts.door_m is not None, "retreat": bool(facts.enemies)}
        for key in ("open_door", "exit", "retreat", "explore", "wait"):
            if offered.get(key, True):
                options.append(Option(key, self._say(f"paper.{key}"), 2, pinned=key not in offered))
        return tuple(options)

    def _things(self, entry: str, facts: Facts) -> dict[int, str]:
        things = facts.enemies if entry in ("enemy", "shoot") else facts.supplies
        return {
            thing.id: self._say(
                f"paper.{entry}",
                **{"name": thing.name, "id": thing.id, "distance_m": thing.distance_m},
                category=ITEMS[thing.name].category if thing.name in ITEMS else "",
            )
            for thing in things
        }
