"""What the harness costs a step, with an actor that answers at once and the trace on.

The baseline is a bare loop on the same domain that writes each whole state as a line of JSON.
"""

import json
import time
import tracemalloc
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from system_switch.harness import (
    Answered,
    FakeActor,
    FakeThinker,
    Question,
    load_domain,
    pick,
    replay,
    run,
)
from system_switch.questions import certain

TRIAGE = load_domain(Path(__file__).parents[1] / "examples" / "triage" / "triage.py")
FIRST = FakeActor(lambda view, question: question.options[0].key)
LOGS, STEPS, REPEATS = 2000, 500, 7
WORDS = ["GET", "POST", "/cart", "/login", "200", "500", "timeout", "retry", "disk", "queue", "ms"]
TICKET = {
    "ticket": "The site is down.",
    "logs": {f"log{n}.txt": " ".join(Random(n).choices(WORDS, k=60))[:200] for n in range(LOGS)},
}


def rebuilding() -> SimpleNamespace:
    """Triage written with no care for speed: it words every option and copies its state."""

    def questions(state: Any) -> list[object]:
        read = set(state["read"])
        options = {name: f"Read {name}" for name in state["logs"] if name not in read}
        return [pick("log", "Which log should be read next?", options, keep={"stop": "Stop"})]

    def transition(state: Any, answers: Any) -> Any:
        return {**state, "read": [*state["read"], answers["log"].choice]}

    return SimpleNamespace(
        initial=TRIAGE.initial, view=TRIAGE.view, questions=questions, transition=transition
    )


def counter(growing: bool) -> SimpleNamespace:
    def transition(state: Any, answers: Any) -> Any:
        state["count"] += 1
        if growing:
            state["log"].append(f"entry {state['count']} ".ljust(50, "x"))
        return state

    ways = {"up": "Count up", "down": "Count down"}
    return SimpleNamespace(
        initial=lambda case: {"count": 0, "log": []},
        questions=lambda state: [pick("way", "Which way?", ways)],
        transition=transition,
        outcome=lambda state: state["count"],
    )


def measure(domain: object, case: Any, steps: int, **options: Any) -> tuple[float, float]:
    """Milliseconds and bytes of trace a step, from the call to its return."""
    with TemporaryDirectory() as out:
        began = time.perf_counter()
        result = run(domain, case, FIRST, out, step_limit=steps, **options)
        seconds = time.perf_counter() - began
        assert result.steps == steps, result.detail
        return seconds * 1000 / steps, Path(out, "trace.jsonl").stat().st_size / steps


def bare_loop() -> float:
    with TemporaryDirectory() as out, Path(out, "trace.jsonl").open("w") as trace:
        began, state = time.perf_counter(), TRIAGE.initial(TICKET)
        for _ in range(STEPS):
            question: Question = TRIAGE.questions(state)["log"].question
            view = TRIAGE.view(state, 2000)
            answer = Answered(question, certain(question, question.options[0].key))
            state = TRIAGE.transition(state, {"log": answer})
            trace.write(json.dumps({"view": view, "answer": answer, "state": state}) + "\n")
        return (time.perf_counter() - began) * 1000 / STEPS


def replaying() -> float:
    with TemporaryDirectory() as out:
        run(TRIAGE, TICKET, FIRST, out, step_limit=STEPS)
        began = time.perf_counter()
        assert not replay(out).departures
        return (time.perf_counter() - began) * 1000 / STEPS


def peak_kb(steps: int, **options: Any) -> float:
    tracemalloc.start()
    measure(counter(growing=False), {}, steps, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1000


def main() -> None:
    print(f"Triage, {LOGS} logs, {STEPS} steps; the median of {REPEATS} runs")
    baseline_ms = median(bare_loop() for _ in range(3))
    print(f"  {'bare loop, whole states':32}{baseline_ms:7.3f} ms a step")
    for name, domain in (("the tutorial", TRIAGE), ("rebuilding every option", rebuilding())):
        runs = [measure(domain, TICKET, STEPS) for _ in range(REPEATS)]
        step_ms, size = median(ms for ms, _ in runs), runs[0][1]
        print(
            f"  {name:32}{step_ms:7.3f} ms a step, {baseline_ms / step_ms:.1f}x, {size:.0f} bytes"
        )
    print(f"  {'replay':32}{median(replaying() for _ in range(3)):7.3f} ms a step")

    print("A state of fixed size, with the gate and a thinker on")
    thinker = FakeThinker(lambda situation: "down")
    for steps in (500, 5000, 50_000):
        step_ms, size = measure(counter(growing=False), {}, steps, thinker=thinker)
        peak = peak_kb(steps, thinker=thinker)
        print(f"  {steps:>6} steps: {step_ms:.3f} ms, {size:.0f} bytes a step; peak {peak:.0f} kB")

    print("A state that grows by 50 characters a step, all of it in the view")
    for steps in (250, 1000, 4000):
        step_ms, size = measure(counter(growing=True), {}, steps)
        print(f"  {steps:>6} steps: {step_ms:.3f} ms, {size:.0f} bytes a step")


if __name__ == "__main__":
    main()
