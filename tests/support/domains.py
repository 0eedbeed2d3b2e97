"""Domains and stand-in models for tests of the harness."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from system_switch.actor import Model, Reply
from system_switch.harness import load_domain, pick
from system_switch.questions import certain
from system_switch.trace import read_trace

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TRIAGE = EXAMPLES / "triage" / "triage.py"


def ticket(logs=8):
    texts = {f"log{n}.txt": f"line {n} ".ljust(200, ".") for n in range(1, logs + 1)}
    return {"ticket": "The site is down.", "logs": texts}


def triage(**changes):
    """The tutorial's domain, with some of its parts replaced; None takes one away."""
    parts = {name: part for name, part in vars(load_domain(TRIAGE)).items() if name[0] != "_"}
    kept = {name: part for name, part in (parts | changes).items() if part is not None}
    return SimpleNamespace(**kept)


def corridor(length=6, **more):
    """Walk right from 0 to `length`."""
    ways = {"left": "Go left", "right": "Go right"}
    parts = {
        "initial": lambda case: {"at": 0},
        "questions": lambda state: [pick("way", "Which way?", ways)] * (state["at"] < length),
        "transition": lambda state, answers: {
            "at": state["at"] + (1 if answers["way"].choice == "right" else -1)
        },
    }
    return SimpleNamespace(**parts | more)


def records(folder, kind):
    return [record for record in read_trace(folder) if isinstance(record, kind)]


class Decider:
    """Stands in for a model: `decide(request)` gives its answers, or raises."""

    def __init__(self, decide):
        self._decide, self.requests = decide, []

    def ready(self):
        return Model("decider")

    def answer(self, request, timeout_s):
        self.requests.append(request)
        return Reply(tuple(self._decide(request)), self.ready(), input_tokens=10)

    def close(self):
        pass


def choosing(place, **changes):
    """Always the option at `place`, with any `changes` made to the answer."""
    return lambda request: [
        replace(certain(question, question.keys[place]), **changes)
        for question in request.questions
    ]


def failing(error, times=10**9, then=None):
    errors = iter(range(times))

    def decide(request):
        if next(errors, None) is not None:
            raise error
        return (then or choosing(-1))(request)

    return decide
