import json
import runpy

import pytest

from support.domains import EXAMPLES, TRIAGE, records
from system_switch.harness import ScriptedActor, replay, run
from system_switch.steps import Step

CHESS = EXAMPLES / "chess" / "chess_game.py"
JUDGE = EXAMPLES / "judge" / "judge.py"


def case(domain, name):
    return json.loads((domain.parent / "cases" / f"{name}.json").read_text())


def test_the_tutorial_is_under_sixty_lines():
    assert len(TRIAGE.read_text().splitlines()) < 60


def test_the_gate_beats_the_actor_alone_and_as_many_calls_at_random(tmp_path):
    compare = runpy.run_path(str(TRIAGE.with_name("compare.py")))["compare"]
    (_, alone), (drawn, at_random), (gated, with_gate) = compare(200, 2, tmp_path).values()
    assert drawn.thoughts == gated.thoughts > 0
    assert sum(with_gate) > max(sum(alone), sum(at_random)) + 10


def test_in_chess_the_thinker_finds_a_mate_that_the_actor_is_unsure_of(tmp_path):
    result = run(CHESS, case(CHESS, "back-rank"), "greedy", tmp_path, thinker="search")
    assert (result.steps, result.guided, result.outcome["result"]) == (1, 1, "1-0")


def test_a_game_of_chess_is_played_and_replayed(tmp_path):
    result = run(CHESS, case(CHESS, "opening"), "greedy", tmp_path, thinker="search")
    assert result.ending == "done"
    assert 0 < result.guided < result.steps
    assert replay(tmp_path).departures == ()


def test_the_judge_searches_and_reads_before_it_grades(tmp_path):
    passage = "returns.md, part 2"
    script = ["search postage", f"read {passage}", "grade", {"1": 3, "2": 1}, True, False]
    result = run(JUDGE, case(JUDGE, "late-return"), ScriptedActor(script), tmp_path)
    assert result.outcome == {
        "grades": {"overall": pytest.approx(1.25), "rubric": {"period": True, "postage": False}},
        "read": [passage],
    }
    _, searched, _, grading = records(tmp_path, Step)
    assert f"'postage' is in: {passage}" in searched.state
    assert "Otherwise the customer pays it" in grading.state
    assert len(grading.questions) == 3
