import pytest

from support.maps import BLUE_KEY, DOOR, IMP, MEDIKIT, SHOTGUN, Room, draw, play
from switch_doom.view.full import MENU_LIMIT
from switch_doom.view.wording import Wording
from system_switch.errors import InputError


def locked_level(folder):
    things = [(BLUE_KEY, "k"), (SHOTGUN, "s"), (IMP, "k", 0, 40)]
    rows = ["Ss.,k", " D   ", " X   "]
    return draw(folder, rows, {"D": DOOR, "k": Room(64)}, {"sD": 26}, things)


def test_the_full_view_names_the_lock_and_where_its_key_was_seen(tmp_path):
    game = play(tmp_path, "always:wait", "none", wad=locked_level(tmp_path), seconds=1)
    assert "stops at a door that needs the blue key" in game.steps[0].state
    assert "The blue key was seen 16.0 m away, but the way to it is shut." in game.steps[0].state


def test_the_papers_view_has_its_keys_in_its_order_and_hides_locks_and_far_keys(tmp_path):
    wad = locked_level(tmp_path)
    step = play(tmp_path, "always:wait", "none", wad=wad, seconds=1, preset="paper").steps[0]
    verbs = [key.rstrip("_0123456789") for key in step.questions[0].keys]
    assert verbs == ["shoot", "collect", "open_door", "exit", "retreat", "explore", "wait"]
    assert step.questions[1].keys == ["melee", "pistol", "keep"]
    assert "closed door" in step.state
    assert "blue" not in repr(step).lower()


def test_the_papers_view_asks_only_every_half_second(tmp_path):
    game = play(tmp_path, "oracle", "none", wad=locked_level(tmp_path), seconds=5, preset="paper")
    assert len(game.steps) == 10


def test_a_long_menu_is_cut_but_keeps_the_ways_out(tmp_path):
    things = [(SHOTGUN, "m", dx, dy) for dx in (-40, 0, 40) for dy in range(-50, 51, 20)]
    wad = draw(tmp_path, ["S.mX"], things=[*things, (MEDIKIT, "m")])
    keys = play(tmp_path, "always:wait", "none", wad=wad, seconds=1).steps[0].questions[0].keys
    assert len(keys) == MENU_LIMIT
    assert keys[-3:] == ["exit", "explore", "wait"]


def test_a_users_wording_replaces_only_what_it_names(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('[state]\r\nplayer = "PV {health}"\r\n', encoding="utf-8-sig")
    say = Wording(file)
    assert say("state.player", health=7, armor=1, held="x") == "PV 7"
    assert say("option.wait") == "Stand still."


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[state]\nplayr = "x"', "no wording named state.playr"),
        ('[state]\nplayer = "{hp}"', r"uses \['hp'\], but may use only"),
        ('[state]\nplayer = "{health.__class__}"', "may use only"),
        ('[state]\nplayer = "{health"', "is not a template"),
        ("[state]\nplayer = 3", "must be a string"),
        ('player = "x"', "must be in a section"),
        ("version = 2", "has version 2"),
        ("[state", "cannot read the wording"),
    ],
)
def test_a_wrong_wording_is_refused_with_its_cause(tmp_path, text, complaint):
    file = tmp_path / "mine.toml"
    file.write_text(text)
    with pytest.raises(InputError, match=complaint):
        Wording(file)
