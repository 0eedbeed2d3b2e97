"""A plan in one first-person sentence."""

from itertools import groupby

from switch_doom.planner.model import Model
from switch_doom.things import ITEMS

MOST_CLAUSES = 4
# For one of a kind, and for several in a row.
_DEEDS = {
    "door": ("open a door", "open {} doors"),
    "switch": ("press a switch", "press {} switches"),
    "lift": ("take a lift", "take {} lifts"),
    "teleport": ("take a teleporter", "take {} teleporters"),
    "cross": ("cross a trigger line", "cross {} trigger lines"),
    "collect": ("pick up supplies", "pick up supplies"),
    "scout": ("look where I have not been", "look where I have not been"),
    "search": ("look again more closely", "look again more closely"),
    "exit": ("leave", "leave"),
}


def narrate(model: Model, commands: tuple[str, ...]) -> str:
    keys = {f"collect_{item.id}": ITEMS[item.name].key for item in model.keys}

    def deed(command: str) -> str:
        return f"fetch the {keys[command]} key" if command in keys else command.partition("_")[0]

    clauses = []
    for kind, run in groupby(map(deed, commands)):
        times = len(list(run))
        clauses.append(_DEEDS.get(kind, (kind, kind))[times > 1].format(times))
    if len(clauses) > MOST_CLAUSES:
        clauses = [*clauses[: MOST_CLAUSES - 1], f"in the end {clauses[-1]}"]
    deeds = " and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
    return f"{_reason(model, commands)}, so I will {deeds}."


def _reason(model: Model, commands: tuple[str, ...]) -> str:
    if commands[-1:] == ("exit",):
        return "I can see a way to the exit"
    if any(f"collect_{item.id}" in commands for item in model.keys):
        return "I know where a key is"
    locks = {m.special.key for m in model.level.mechanisms} - {None, *model.start.keys}
    if missing := sorted(str(key) for key in locks):
        return f"I still lack the {' and '.join(missing)} key{'s' * (len(missing) > 1)}"
    return "I know no way to the exit yet"
