"""Fights in small arenas, with no thinker."""

import re

import pytest

from support.maps import BARREL, IMP, MEDIKIT, SHOTGUN, Brawler, Room, draw, play

SUPER_SHOTGUN, LAUNCHER, SHELLS, ROCKETS = 82, 2003, 2049, 2046
REVENANT, MANCUBUS, ARCH_VILE, CACODEMON = 66, 67, 64, 3005
PILLARS = ["........", "..... ..", ".. .....", "S......A", ".... ...", "........"]
OPEN = ["........", "........", "S.....A.", "........", "........"]


def at_start(*items):
    return [(item, "S", 4 * place, 0) for place, item in enumerate(items)]


def harm(game):
    return sum(step.signals.harm for step in game.steps)


@pytest.mark.parametrize(
    ("rows", "monster"), [(PILLARS, REVENANT), (OPEN, MANCUBUS), (PILLARS, ARCH_VILE)]
)
def test_a_heavy_monster_is_killed_without_a_scratch(tmp_path, rows, monster):
    wad = draw(tmp_path, rows, things=[*at_start(SUPER_SHOTGUN, SHELLS), (monster, "A")])
    game = play(tmp_path, Brawler(), "none", wad=wad, seconds=20)
    assert (game.summary.kills, harm(game)) == (1, 0)


def test_a_double_shotgun_that_was_taken_unseen_is_known_once_it_fires(tmp_path):
    wad = draw(tmp_path, ["S...A"], things=[*at_start(SUPER_SHOTGUN), (CACODEMON, "A")])
    game = play(tmp_path, "oracle", "none", wad=wad, seconds=6)
    assert "In hand: super_shotgun" in game.steps[-1].state


def test_a_monster_behind_the_player_is_seen_at_a_glance_before_it_strikes(tmp_path):
    rows = ["B...S...A"]
    wad = draw(tmp_path, rows, things=[*at_start(SHOTGUN), (CACODEMON, "A"), (IMP, "B")])
    steps = play(tmp_path, "oracle", "none", wad=wad, seconds=3).steps
    assert "DoomImp" not in steps[0].state
    assert any("DoomImp" in step.state for step in steps)
    assert not any(step.signals.harm for step in steps)


def test_rockets_are_fired_among_pillars_and_none_hurts_the_player(tmp_path):
    rows = ["S.......", ". . . .A", "........", ". . . .B", "........"]
    things = [*at_start(LAUNCHER, ROCKETS, ROCKETS), (CACODEMON, "A"), (CACODEMON, "B")]
    game = play(tmp_path, Brawler(), "none", wad=draw(tmp_path, rows, things=things), seconds=20)
    left = re.search(r"rocket_launcher \((\d+)\)", game.steps[-1].state)
    assert int(left[1]) < 10
    assert game.summary.kills
    assert harm(game) == 0


def test_a_gun_is_fetched_in_the_middle_of_a_fight_with_a_pistol(tmp_path):
    wad = draw(tmp_path, ["...A", "S.g.", "...."], things=[(SHOTGUN, "g"), (IMP, "A", -30, 0)])
    game = play(tmp_path, "oracle", "none", wad=wad, seconds=3)
    options = [option.text for step in game.steps for option in step.questions[0].options]
    assert any("Shotgun" in text and "vital" in text for text in options)
    armed = next(place for place, step in enumerate(game.steps) if "shotgun (" in step.state)
    assert not any(step.signals.kills for step in game.steps[: armed + 1])


def test_an_item_under_a_running_crusher_is_left(tmp_path):
    rows = ["S,aaa.....X", "      C    "]
    rooms = {"C": Room(0, 104, tag=1), "a": Room(type=16)}
    things = [(MEDIKIT, "C", 0, 30), (BARREL, "X", 0, 50), (IMP, "X", -60, 0)]
    game = play(
        tmp_path, "oracle", "none", wad=draw(tmp_path, rows, rooms, {"S,": (25, 1)}, things)
    )
    assert all(step.signals.position[1] > -4 for step in game.steps)
