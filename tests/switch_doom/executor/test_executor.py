"""The executor never chooses: it does the one command that it holds, and nothing else."""

from support.maps import DOOR, IMP, MEDIKIT, SHOTGUN, ZOMBIE, Brawler, Room, draw, play
from system_switch.steps import Status

FORWARD, RIGHT, TURN, ATTACK, USE = range(5)
ARENA = ["S...z.", "......", ".....X"]


def test_under_wait_no_button_is_pressed_even_under_fire(tmp_path):
    wad = draw(
        tmp_path, ARENA, things=[(ZOMBIE, "z", 0, 0), (IMP, "z", 0, -60), (SHOTGUN, "S", 40)]
    )
    game = play(tmp_path, "always:wait", "none", wad=wad, seconds=4)
    assert any("Zombieman" in step.state for step in game.steps)
    assert not any(any(tic) for tic in game.buttons)


def test_only_an_attack_command_fires(tmp_path):
    wad = draw(tmp_path, ARENA, things=[(ZOMBIE, "z")])
    for command in ("exit", "explore", "retreat"):
        game = play(tmp_path, f"always:{command}", "none", wad=wad, seconds=4)
        assert any("Zombieman" in step.state for step in game.steps)
        assert any(tic[FORWARD] for tic in game.buttons)
        assert not any(tic[ATTACK] for tic in game.buttons)
    assert play(tmp_path, "oracle", "none", wad=wad, seconds=8).summary.kills == 1


def test_exit_stops_at_a_closed_door_and_says_so(tmp_path):
    wad = draw(tmp_path, ["S...D:X"], {"D": DOOR}, {".D": 1})
    game = play(tmp_path, "always:exit", "none", wad=wad, seconds=5)
    last = game.steps[-1]
    assert last.outcome.status is Status.BLOCKED
    assert last.outcome.cause == "the route to the exit stops at: door"
    assert 13 < last.signals.position[0] < 16
    assert not any(tic[USE] for tic in game.buttons)


def test_explore_opens_no_door_and_says_when_nothing_is_left(tmp_path):
    wad = draw(tmp_path, ["S...D:X", "   .   ", "   .   "], {"D": DOOR}, {".D": 1})
    game = play(tmp_path, "always:explore", "none", wad=wad, seconds=8)
    assert game.steps[-1].outcome.cause == "all that is open has been seen"
    assert game.summary.doors == 0


def test_a_locked_door_is_reported_with_its_key(tmp_path):
    wad = draw(tmp_path, ["S.D:X"], {"D": DOOR}, {".D": 28})
    game = play(tmp_path, "always:open_door", "none", wad=wad, seconds=2)
    assert game.steps[-1].outcome.cause == "it needs the red key"


def test_an_item_beside_the_route_is_left_unless_it_is_asked_for(tmp_path):
    wad = draw(tmp_path, ["Saa..X", "   m  "], {"a": Room(type=16)}, things=[(MEDIKIT, "m")])
    game = play(tmp_path, "always:exit", "none", wad=wad)
    assert game.summary.exited
    assert all(step.signals.position[1] > -4 for step in game.steps)


def test_the_player_runs_at_full_speed(tmp_path):
    wad = draw(tmp_path, ["S" + "." * 30 + "X"])
    summary = play(tmp_path, "always:exit", "none", wad=wad).summary
    short = play(tmp_path, "always:exit", "none", wad=draw(tmp_path, ["S.X"])).summary
    assert 29 * 128 / (summary.tics - short.tics) > 16


def test_fireballs_are_dodged(tmp_path):
    rows = ["....pi", "....pp", "S...pp", "....pp", "....pp"]
    wad = draw(tmp_path, rows, {"p": Room(-256)}, things=[(IMP, "i"), (IMP, "i", 0, -45)])
    game = play(tmp_path, Brawler(), "none", wad=wad, seconds=15)
    assert game.summary.kills == 2
    assert sum(step.signals.harm for step in game.steps) == 0


def test_a_shot_from_behind_is_answered(tmp_path):
    wad = draw(tmp_path, ["z..S."], things=[(ZOMBIE, "z")])
    game = play(tmp_path, "oracle", "none", wad=wad, seconds=20, actor_latency_s=0.03)
    assert game.summary.kills == 1


def test_a_drop_onto_a_ledge_is_taken_slowly_enough_to_land_on_it(tmp_path):
    high, ledge = Room(384, 512), Room(128, 512)
    rooms = {"S": high, ".": high, "L": ledge, "X": ledge, "p": Room(0, 512)}
    wad = draw(tmp_path, ["S...LLppp", "     X"], rooms)
    assert play(tmp_path, "always:exit", "none", wad=wad, seconds=6).summary.exited
