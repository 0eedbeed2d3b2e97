"""A rubric judge: it searches and reads a folder of documents, then grades an answer against them.

A case names the folder, relative to this file, and holds a question, an answer and a rubric.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from system_switch.harness import Answered, Option, boolean, pick, score, within

TASK = "You grade an answer. Check it against the documents before you do."
STEP_LIMIT = 30
LEVELS = ["wrong", "partly right", "right but incomplete", "right and complete"]
State = dict[str, Any]


def words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w{5,}|\d+", text.casefold())))


def initial(case: dict[str, Any]) -> State:
    folder = Path(__file__).parent / case["documents"]
    files = sorted(path for path in folder.rglob("*") if path.suffix in (".md", ".txt"))
    if not files:
        raise FileNotFoundError(f"{folder} holds no .md or .txt file")
    # The passages are kept in the state, so that a replay does not depend on the folder.
    passages = {
        f"{path.relative_to(folder).as_posix()}, part {number}": " ".join(text.split())
        for path in files
        for number, text in enumerate(re.split(r"\n\s*\n", path.read_text("utf-8-sig").strip()), 1)
    }
    return {**case, "passages": passages, "hits": {}, "read": [], "ready": False, "grades": None}


def questions(state: State) -> list[object]:
    if not state["ready"]:
        grade = {"grade": "Grade the answer now"}
        return [pick("action", "What should the judge do next?", actions(state), keep=grade)]
    if state["grades"] is None:
        items = [boolean(id, f"Does this hold? {text}") for id, text in state["rubric"].items()]
        return [score("overall", "How good is the answer?", LEVELS), *items]
    return []


def actions(state: State) -> list[Option]:
    """Passages that searches found come first, then searches, then the other passages."""
    found = [name for names in state["hits"].values() for name in names]
    reads = [
        Option(f"read {name}", f"Read {name}: {text[:50]}", 2 * found.count(name))
        for name, text in state["passages"].items()
        if name not in state["read"]
    ]
    terms = words(" ".join([state["answer"], state["question"]]))
    fresh = [term for term in terms if term not in state["hits"]]
    return reads + [Option(f"search {term}", f"Search for {term!r}", 1) for term in fresh]


def transition(state: State, answers: dict[str, Answered]) -> State:
    if state["ready"]:
        met = {id: bool(answers[id]) for id in state["rubric"]}
        return {**state, "grades": {"overall": round(answers["overall"].score, 2), "rubric": met}}
    verb, _, what = answers["action"].choice.partition(" ")
    if verb == "search":
        names = [name for name, text in state["passages"].items() if what in words(text)]
        return {**state, "hits": {**state["hits"], what: names}}
    if verb == "read":
        return {**state, "read": [*state["read"], what]}
    return {**state, "ready": True}


def view(state: State, tokens: int) -> str:
    def lines() -> Iterator[str]:
        yield f"Question: {state['question']}"
        yield f"Answer to grade: {state['answer']}"
        for name in reversed(state["read"]):
            yield f"{name}: {state['passages'][name]}"
        for term, names in reversed(state["hits"].items()):
            yield f"{term!r} is in: {'; '.join(names[:5]) or 'no document'}"

    return within(tokens, lines())


def progress(state: State) -> float:
    return len(state["read"])


def outcome(state: State) -> dict[str, Any]:
    return {"grades": state["grades"], "read": state["read"]}
