"""A new user's first minutes, from what is committed."""

import json
import os
import subprocess
import sys

import pytest

from support.compose import ROOT

pytestmark = pytest.mark.long


def run(*command, cwd):
    # Not as a child of the make that runs this test.
    environment = os.environ | {"MAKEFLAGS": "", "ARGS": ""}
    subprocess.run(command, cwd=cwd, env=environment, check=True)


def assert_left_map01_in_real_time(folder):
    [path] = folder.glob("runs/*/summary.json")
    summary = json.loads(path.read_text())
    assert summary["exited"]
    assert summary["wall_seconds"] > 0.98 * summary["game_seconds"]


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", ROOT, "clone", cwd=tmp_path)
    return tmp_path / "clone"


def test_make_play_sets_up_a_fresh_clone_and_plays(clone):
    run("make", "play", cwd=clone)
    assert_left_map01_in_real_time(clone)
    assert not (clone / ".venv/bin/pytest").exists()
    assert subprocess.check_output(["git", "status", "--short"], cwd=clone) == b""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_plays_when_installed_outside_the_checkout(clone, tmp_path, source):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, package = tmp_path / "venv/bin/pip", f"git+{clone.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--quiet", "--no-deps", clone, cwd=tmp_path)
        [package] = tmp_path.glob("*.whl")
    run(pip, "install", "--quiet", package, cwd=tmp_path)
    clone.rename(tmp_path / "gone")
    run(tmp_path / "venv/bin/system-switch", "play", cwd=tmp_path)
    assert_left_map01_in_real_time(tmp_path)
