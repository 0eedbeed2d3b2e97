from operator import setitem
from pathlib import Path

import pytest

from support.commands import refusal, switch
from support.recordings import doctor, record

TRIAGE = Path(__file__).parents[2] / "examples/triage"


def test_a_game_replays_forks_into_itself_and_fails_once_doctored(tmp_path):
    run, out = record(tmp_path / "run", actor="oracle", seconds=6), tmp_path / "fork"

    assert switch("replay", run, "--fork", 5, "--out", out).returncode == 0
    assert (out / "inputs.jsonl").read_bytes() == (run / "inputs.jsonl").read_bytes()
    assert "All 210 tics (6.0 s) agree" in switch("replay", out).stdout

    doctor(run / "inputs.jsonl", lambda place, _: place == 51, lambda row: setitem(row, 2, 77.5))
    result = switch("replay", run)
    assert (result.returncode, result.stdout.split(":")[0]) == (1, "tic 50 (1.43 s) departs")


def test_a_fork_never_calls_an_address_that_only_the_run_names(tmp_path):
    run = record(tmp_path / "run", seconds=0.3)
    doctor(
        run / "trace.jsonl",
        lambda _, row: row["kind"] == "step",
        lambda row: setitem(row["reply"]["model"], "name", "http://127.0.0.1:1"),
    )
    assert "give --actor" in refusal(switch("replay", run, "--fork", 0, "--out", tmp_path / "out"))


def test_a_case_of_the_harness_replays_and_forks(tmp_path):
    switch("run", TRIAGE / "triage.py", TRIAGE / "cases/uploads.json", "--out", tmp_path)

    assert "agree with the record" in switch("replay", tmp_path / "uploads").stdout
    result = switch("replay", tmp_path / "uploads", "--fork", 1, "--out", tmp_path / "fork")
    assert result.stdout.startswith("Ended (")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ((), "is not a run"),
        (("--fork", 3), "--fork needs --out"),
        (("--actor", "random"), "--actor needs --fork"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, flags, complaint):
    assert complaint in refusal(switch("replay", tmp_path, *flags))
