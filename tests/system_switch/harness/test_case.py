"""Every case ends in a named way."""

# ruff: noqa: E501

import json
import math

import numpy as np
import pytest

from support.domains import Decider, choosing, corridor, failing, records, ticket, triage
from system_switch.events import Fault
from system_switch.harness import (
    Cause,
    FakeActor,
    InputError,
    ModelError,
    Option,
    ScriptedActor,
    boolean,
    pick,
    run,
    score,
    states,
)
from system_switch.questions import Kind
from system_switch.steps import Ending, Step

TOO_LONG = ModelError(Cause.TOO_LONG, "context length exceeded")
READ_THREE = ["log1.txt", "log2.txt", "log3.txt", "stop", "infra"]


def test_a_case_leaves_its_requests_states_tokens_and_result(tmp_path):
    result = run(triage(), ticket(), ScriptedActor(READ_THREE), tmp_path)
    assert (result.ending, result.steps, result.models) == ("done", 5, ["scripted"])
    assert result.outcome == {"team": "infra", "logs_read": 3}
    assert json.loads((tmp_path / "summary.json").read_text())["outcome"] == result.outcome
    steps = records(tmp_path, Step)
    assert [step.applied for step in steps] == READ_THREE
    assert "log3.txt: line 3" in steps[3].state
    assert [len(state["read"]) for state in states(tmp_path)] == [0, 1, 2, 3, 3, 3]
    assert run(triage(), ticket(), Decider(choosing(-1)), tmp_path / "b").actor_tokens == 20


def sure_of(label):
    return choosing(0, choice=label, probabilities={label: 1.0})


@pytest.mark.parametrize(
    ("decide", "logs", "ending", "steps", "cause", "says"),
    [
        pytest.param(sure_of("o99"), 2, "failed", 0, "misfit", "offers ['o1', 'o2', 'o3'], but the answer names ['o99']", id="off the menu"),
        pytest.param(sure_of("infra"), 8, "failed", 0, "misfit", "the answer names ['infra']", id="another question's label"),
        pytest.param(choosing(0, kind=Kind.BOOL), 8, "failed", 0, "misfit", "is a choice, but the answer is a bool", id="wrong type"),
        pytest.param(lambda request: [], 8, "failed", 0, "misfit", "asked ['log'], but got answers to []", id="empty"),
        pytest.param(choosing(0, probabilities={"o1": float("nan")}), 8, "failed", 0, "misfit", "nan", id="NaN"),
        pytest.param(choosing(0, probabilities={"o1": np.float32(1)}), 8, "failed", 0, "crashed", "numpy.float32", id="not JSON"),
        pytest.param(failing(ModelError(Cause.REFUSED, "401")), 8, "failed", 0, "refused", "401", id="API error"),
        pytest.param(failing(TOO_LONG, times=1), 8, "done", 2, None, "", id="too long once"),
        pytest.param(failing(TOO_LONG), 8, "failed", 0, "too_long", "after 3 tries: context length", id="always too long"),
        pytest.param(failing(KeyError("boom")), 8, "failed", 0, "crashed", "the actor: raised KeyError: 'boom'", id="throws"),
        pytest.param(choosing(0), 8, "done", 10, None, "", id="always first"),
        pytest.param(choosing(0), 50, "step_limit", 20, None, "", id="never stops"),
        pytest.param(choosing(-1), 8, "done", 2, None, "", id="always last"),
    ],
)  # fmt: skip
def test_each_kind_of_bad_decider_ends_the_case_in_a_named_way(
    tmp_path, decide, logs, ending, steps, cause, says
):
    result = run(triage(), ticket(logs), Decider(decide), tmp_path)
    assert (result.ending, result.steps, result.cause) == (ending, steps, cause)
    assert says in result.detail
    assert records(tmp_path, Ending) == [Ending(steps, ending, result.detail)]


def test_a_model_sees_labels_and_the_trace_keeps_keys(tmp_path):
    actor = Decider(choosing(1))
    run(corridor(1), {}, actor, tmp_path)
    assert actor.requests[0].questions[0].keys == ["o1", "o2"]
    assert records(tmp_path, Step)[0].watched.probabilities == {"right": 1.0}


@pytest.mark.parametrize("cause", [Cause.LOADING, Cause.UNREACHABLE, Cause.BUSY])
def test_a_model_that_is_not_there_yet_is_waited_for_within_a_limit(tmp_path, cause):
    error = ModelError(cause, "not yet")
    assert run(triage(), ticket(), Decider(failing(error, times=2)), tmp_path).ending == "done"
    assert [fault.cause for fault in records(tmp_path, Fault)] == [cause]
    result = run(triage(), ticket(), Decider(failing(error)), tmp_path / "b", wait_s=0.1)
    assert (result.cause, result.detail) == (cause, "the actor: not yet (waited for up to 0.1 s)")


def test_a_permanent_error_is_not_retried(tmp_path):
    actor = Decider(failing(ModelError(Cause.MALFORMED, "not JSON")))
    run(triage(), ticket(), actor, tmp_path)
    assert len(actor.requests) == 1


def test_the_view_gets_seven_tenths_of_its_budget_each_time_it_is_too_long(tmp_path):
    budgets = []

    def view(state, tokens):
        budgets.append(tokens)
        return "x" * 3 * tokens

    actor = Decider(failing(TOO_LONG, times=2))
    result = run(corridor(1, view=view, VIEW_TOKENS=1000), {}, actor, tmp_path)
    [step] = records(tmp_path, Step)
    assert budgets == pytest.approx([1000, 700, 490], abs=1)
    assert (step.state, len(step.reply.cuts), result.cut_steps) == (actor.requests[2].state, 2, 1)


def test_a_view_without_a_budget_loses_its_last_lines_and_no_view_is_never_cut(tmp_path):
    actor = Decider(failing(TOO_LONG, times=1))
    run(corridor(1, view=lambda state: "first\nsecond\nthird"), {}, actor, tmp_path)
    assert actor.requests[1].state == "first\nsecond"
    actor = Decider(failing(TOO_LONG))
    assert "no view to shrink" in run(corridor(), {}, actor, tmp_path / "b").detail
    assert [request.state for request in actor.requests] == ['{"at":0}']


def once(questions):
    """A domain of one step, whose last state is the answers."""
    return corridor(
        initial=lambda case: {},
        questions=lambda state: {} if state else questions,
        transition=lambda state, answers: answers,
    )


def test_questions_that_do_not_fit_one_request_go_in_batches(tmp_path):
    def three_at_most(request):
        return (failing(TOO_LONG) if len(request.questions) > 3 else choosing(0))(request)

    actor = Decider(three_at_most)
    result = run(once([boolean(f"q{n}", "Is it so?") for n in range(10)]), {}, actor, tmp_path)
    assert [len(request.questions) for request in actor.requests] == [10, 5, 3, 3, 3, 1]
    assert (list(result.outcome), result.actor_tokens) == ([f"q{n}" for n in range(10)], 40)


def test_plain_questions_get_answers_in_the_same_form_and_as_attributes(tmp_path):
    seen = {}
    domain = once(
        {
            "team": {"type": "choice", "instructions": "Whose?", "criteria": {"a": "A", "b": "B"}},
            "urgent": {"type": "noul", "instructions": "Urgent?"},
            "size": score("ignored", "How big?", ["small", "medium", "large"]),
        }
    )
    domain.transition = lambda state, answers: seen.update(answers) or answers
    actor = ScriptedActor([{"a": 1, "b": 3}, {"true": 0.25, "false": 0.75}, {"1": 1, "2": 1}])
    outcome = run(domain, {}, actor, tmp_path).outcome
    assert (outcome["team"]["choice"], outcome["urgent"]["noul"]) == ("b", 0.25)
    assert (seen["team"].confidence, seen["urgent"].truth, seen["size"].score) == (0.75, 0.25, 1.5)
    assert seen["team"]
    assert not seen["urgent"]


def boom(*_):
    raise KeyError("boom")


@pytest.mark.parametrize(
    ("part", "says"),
    [
        *(
            ({name: boom}, f"{name} raised KeyError: 'boom' (test_case.py, line")
            for name in ("initial", "questions", "transition", "view", "progress", "outcome")
        ),
        ({"transition": lambda state, answers: None}, "None, where the next state was expected"),
        ({"transition": lambda state, answers: {"at": {1}}}, "must be JSON, but holds the set {1}"),
        ({"transition": lambda state, answers: {"at": 0, "a": "\ud800"}}, "must be JSON"),
        ({"questions": lambda state: {"q": {"type": "essay"}}}, "question 'q': Invalid enum"),
        ({"questions": lambda state: [boolean("q", "A?"), boolean("q", "B?")]}, "one id among"),
        ({"questions": lambda state: [pick("q", "?", [1, 2])]}, "question 'q' has 1 for a text"),
        ({"questions": lambda state: [pick("q", "?", ["a", "a"])]}, "2 options with the key 'a'"),
        (
            {"questions": lambda state: [pick("q", "?", [Option("a", "A", math.inf)])]},
            "priority inf",
        ),
        ({"questions": lambda state: [pick("q", "?", [np.str_("a")])]}, "numpy.str_"),
        ({"progress": lambda state: "far"}, "progress returned what cannot be used"),
        ({"progress": lambda state: float("-inf")}, "progress returned what cannot be used"),
        ({"outcome": lambda state: object()}, "outcome returned what cannot be used"),
    ],
)
def test_whatever_a_domain_does_wrong_is_a_named_ending(tmp_path, part, says):
    result = run(corridor(1, **part), {}, "always:right", tmp_path)
    assert result.ending == "failed"
    assert result.detail.startswith("the domain: ")
    assert says in result.detail


def test_a_case_that_ends_on_its_last_allowed_step_is_done(tmp_path):
    assert run(corridor(3), {}, "always:right", tmp_path / "a", step_limit=3).ending == "done"
    assert run(corridor(3), {}, "always:right", tmp_path / "b", step_limit=2).steps == 2


def test_a_tuple_in_a_state_comes_back_as_a_list_as_it_would_in_a_fork(tmp_path):
    domain = corridor(1, transition=lambda state, answers: {"at": 1, "seen": (1, 2)})
    assert run(domain, {}, "always:right", tmp_path).outcome["seen"] == [1, 2]


def test_a_state_and_a_view_that_grow_make_the_trace_grow_linearly(tmp_path):
    def transition(state, answers):
        state["log"].append(f"entry {state['at']} ".ljust(100, "."))
        state["at"] += 1
        return state

    def size(steps):
        domain = corridor(steps, initial=lambda case: {"at": 0, "log": []}, transition=transition)
        result = run(domain, {}, "always:right", tmp_path / str(steps))
        assert json.loads(records(tmp_path / str(steps), Step)[-1].state)["at"] == steps - 1
        assert list(states(tmp_path / str(steps)))[-1] == result.outcome
        return (tmp_path / str(steps) / "trace.jsonl").stat().st_size

    assert size(800) < 4.2 * size(200)


def test_one_seed_gives_one_run_of_a_random_actor(tmp_path):
    def ways(name, seed):
        run(corridor(99), {}, "random", tmp_path / name, seed=seed, step_limit=30)
        return [step.applied for step in records(tmp_path / name, Step)]

    assert ways("a", 1) == ways("b", 1) != ways("c", 2)


def test_an_interrupt_leaves_a_named_ending_and_goes_on_up(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(corridor(), {}, Decider(failing(KeyboardInterrupt())), tmp_path)
    assert records(tmp_path, Ending)[0].reason == "stopped"


def test_fakes_name_their_own_mistakes(tmp_path):
    assert "script has run out" in run(corridor(), {}, ScriptedActor([]), tmp_path / "a").detail
    weightless = FakeActor(lambda view, question: {"left": 0})
    assert "no option has any weight" in run(corridor(), {}, weightless, tmp_path / "b").detail


@pytest.mark.parametrize(
    ("domain", "case", "options", "says"),
    [
        (triage(transition=None), {}, {}, "does not define transition"),
        (triage(STEP_LIMIT="20"), {}, {}, "STEP_LIMIT must be a positive int, not '20'"),
        (corridor(), {"a": {1}}, {}, "must be JSON"),
        (corridor(), {}, {"step_limit": 0}, "step limit"),
        (corridor(), {}, {"thinker": "sage"}, "unknown thinker 'sage'"),
        ("nowhere.py", {}, {}, "cannot read the domain"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, domain, case, options, says):
    with pytest.raises(InputError, match=says):
        run(domain, case, "random", tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
