"""Steps, thoughts and a stand-in thinker for tests of the gate."""

from system_switch.actor import Model, Reply
from system_switch.plans import Plan
from system_switch.questions import Answer, Kind, Option, choice
from system_switch.steps import Outcome, Signals, Source, Status, Step
from system_switch.thinker import Scene, Thought

MENU = tuple(Option(key, key) for key in ("open_door", "exit", "explore", "wait"))
COMMAND = choice("command", "What now?", MENU)
MODEL = Model("test-model")


def step_at(
    time,
    *,
    chose=None,
    confidence=1.0,
    status=Status.EXECUTING,
    ran=None,
    life=0,
    plan=None,
    **seen,
):
    """A step that fires nothing unless told to: it moves, finds new places and varies."""
    chose = chose or MENU[int(time) % len(MENU)].key
    answer = Answer(COMMAND.id, Kind.CHOICE, chose, {chose: confidence})
    return Step(
        index=round(time * 10),
        life=life,
        time=time,
        state="a room",
        questions=(COMMAND,),
        reply=Reply((answer,), MODEL, threshold=0.3),
        applied=chose,
        source=Source.ACTOR,
        outcome=Outcome(life, time, ran or chose, status, "a wall" if status.failed else ""),
        signals=Signals(**{"position": (time * 20, 0.0), "novelty": str(time), **seen}),
        plan=plan,
    )


def times(start, end, every=0.5):
    """From `start` to `end`, both included."""
    return [round(start + n * every, 6) for n in range(round((end - start) / every) + 1)]


def thought(*commands, final=True, hold_s=None, tool="", model=MODEL):
    return Thought(f"I will {' '.join(commands)}.", Plan(commands, tool, hold_s), model, final)


def scene(time=0.0):
    return Scene(0, time, "a room", MENU, basics="Doors open.", frame_jpeg=b"jpeg")


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


class FakeThinker:
    """Thinks by calling `think(situation, cancelled)`, and keeps what it was told."""

    def __init__(self, think=lambda situation, cancelled: [thought("explore")]):
        self._think = think
        self.situations = []

    def ready(self):
        return MODEL

    def think(self, situation, cancelled):
        self.situations.append(situation)
        yield from self._think(situation, cancelled)

    def close(self):
        pass
