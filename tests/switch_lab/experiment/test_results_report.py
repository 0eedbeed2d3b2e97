import pytest
from scipy import stats

from support.trials import design, trial
from switch_doom.game.summary import Summary
from switch_lab.experiment.report import KILLS, paired_difference, tables
from switch_lab.experiment.results import Result
from switch_lab.tables import markdown


def game(variant, level, seed, crash="", **figures):
    return Result(trial(variant, level, seed), Summary(**figures), crash=crash)


def test_a_paired_interval_is_students_over_seeds_or_over_maps():
    ours, theirs = [5, 9, 4, 8], [3, 2, 4, 1]

    def difference(levels):
        sides = [
            [game("x", levels[seed], seed, kills=kills) for seed, kills in enumerate(side)]
            for side in (ours, theirs)
        ]
        return paired_difference(sides[0], sides[1][::-1], KILLS)

    by_seed, by_map = stats.ttest_rel(ours, theirs), stats.ttest_rel([7, 6], [2.5, 2.5])
    assert difference(["MAP01"] * 4) == (4, pytest.approx(tuple(by_seed.confidence_interval())))
    two_maps = difference(["MAP01", "MAP01", "MAP02", "MAP02"])
    assert two_maps == (4, pytest.approx(tuple(by_map.confidence_interval())))


def test_a_crashed_game_is_neither_won_nor_lost():
    results = [
        game("a", "MAP01", 1, exited=True, game_seconds=20, deaths=1),
        game("a", "MAP01", 2, exited=True, game_seconds=30),
        game("a", "MAP01", 3, cause="a <lift>", game_seconds=900, deaths=5),
        game("a", "MAP02", 1, exited=True, game_seconds=50),
        game("a", "MAP02", 2, crash="engine | died", exited=True, deaths=99),
    ]
    lines = markdown(tables(design(*(each.trial for each in results)), results)).splitlines()
    assert "| a | oracle | rule | default | 3/4 | 1/2 | 33.3 | 1 |" in lines
    assert r"| MAP01 | 2/3 | 25.0 | 2.0 | 0% | a \<lift> |" in lines
    assert "| MAP02 | 1/1 | 50.0 | 0.0 | 0% | crashed |" in lines
    assert r"| a/MAP02-s2 | engine \| died |" in lines
