import pytest

from support.recordings import turning
from switch_doom.replay.glances import steady_tic
from switch_doom.replay.inputs import Inputs


def shown(*lives, button="TURN_LEFT_RIGHT_DELTA"):
    inputs = Inputs()
    inputs.extend(b"".join(turning(turns, button) for turns in lives))
    return [steady_tic(inputs, tic) for tic in range(inputs.tics)]


@pytest.mark.parametrize(
    ("turns", "tics"),
    [
        ([0, 122, -121, 1, 0], [0, 1, 1, 3, 4]),
        ([-60, 0, 1, 0, 60, 0], [0, 0, 0, 0, 0, 5]),
        ([-120, -90, -90, -60, 0], [0, 0, 0, 0, 4]),
        ([90, -90, 0, 90, -90, 0], [0, 0, 2, 3, 3, 5]),
        ([152, -91, 0, 0], [0, 0, 2, 3]),
    ],
    ids=["one tic", "four tics", "all round", "twice", "ending elsewhere"],
)
def test_the_picture_before_a_glance_is_held_until_the_glance_is_over(turns, tics):
    assert shown(turns) == tics


@pytest.mark.parametrize(
    "turns",
    [[0, 170, 0, 0], [24, 24, 24, -24, -24, -24, 0], [90, *[0] * 8, -90, 0]],
    ids=["to stay", "calm", "a long look"],
)
def test_any_other_turn_is_shown(turns):
    assert shown(turns) == list(range(len(turns)))


def test_no_picture_is_held_across_a_death():
    assert shown([0, 90, 0], [-90, 0, 0]) == [0, 1, 2, 3, 4, 5]


def test_a_record_without_the_turn_button_has_no_glances():
    assert shown([90, -90, 0], button="MOVE_LEFT_RIGHT_DELTA") == [0, 1, 2]
