"""Ticket triage: read logs until the cause is clear, then send the ticket to a team."""

from collections.abc import Iterator
from typing import Any

from system_switch.harness import Answered, pick, within

TASK = "You are on call. Find out which team a ticket belongs to, reading as few logs as you can."
STEP_LIMIT = 20
TEAMS = {
    "infra": "Infrastructure: disks, memory, networks and certificates",
    "billing": "Billing: invoices, cards and refunds",
    "app": "Application: bugs in our own code",
}
State = dict[str, Any]


def initial(case: dict[str, Any]) -> State:
    return {**case, "unread": list(case["logs"]), "read": [], "reading": True, "team": None}


def questions(state: State) -> dict[str, object]:
    if state["reading"]:
        way_out = {"stop": "Stop reading and choose a team"}
        return {"log": pick("log", "Which log should be read next?", state["unread"], keep=way_out)}
    if state["team"] is None:
        return {"team": {"type": "choice", "instructions": "Whose is it?", "criteria": TEAMS}}
    return {}


def transition(state: State, answers: dict[str, Answered]) -> State:
    if "team" in answers:
        state["team"] = answers["team"].choice
    elif (name := answers["log"].choice) == "stop":
        state["reading"] = False
    else:
        state["unread"].remove(name)
        state["read"].append(name)
    return state


def view(state: State, tokens: int) -> str:
    def lines() -> Iterator[str]:
        yield f"Ticket: {state['ticket']}"
        for name in reversed(state["read"]):
            yield f"{name}: {state['logs'][name]}"

    return within(tokens, lines())


def outcome(state: State) -> dict[str, Any]:
    return {"team": state["team"], "logs_read": len(state["read"])}
