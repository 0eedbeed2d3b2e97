from switch_doom.engine.engine import Label
from switch_doom.perception.missiles import Missiles

PLAYER = 300 + 150j


def tracer(x, vx=10, name="RevenantTracer"):
    return [Label(1, name, x, 0, 32, vx, 0, 0)]


def in_the_open():
    return Missiles(lambda at, z: True)


def test_a_homing_missile_that_has_left_the_screen_is_reckoned_to_follow_the_player():
    missiles = in_the_open()
    missiles.see(tracer(0), 0, PLAYER)
    missiles.see([], 30, PLAYER)
    [missile] = missiles.incoming
    assert abs(missile.at - PLAYER) < 60


def test_a_fireball_is_reckoned_to_fly_straight():
    missiles = in_the_open()
    missiles.see(tracer(0, name="DoomImpBall"), 0, PLAYER)
    missiles.see([], 20, PLAYER)
    assert [missile.at for missile in missiles.incoming] == [200]


def test_a_revenant_s_missile_that_fails_to_turn_is_no_longer_taken_to_home():
    missiles, homing = in_the_open(), []
    for tic in range(0, 16, 4):
        missiles.see(tracer(10 * tic), tic, PLAYER)
        homing.append(missiles.incoming[0].homing)
    assert homing == [True, True, True, False]


def test_a_missile_is_forgotten_when_it_bursts_or_would_have_met_a_wall():
    burst, walled = in_the_open(), Missiles(lambda at, z: at.real < 50)
    for missiles, later in ((burst, tracer(80, vx=0)), (walled, [])):
        missiles.see(tracer(0), 0, PLAYER)
        assert missiles.incoming
        missiles.see(later, 8, PLAYER)
        assert not missiles.incoming
