import pytest

from switch_game.settings import GameServiceSettings
from system_switch.errors import InputError


@pytest.mark.parametrize(
    "typed", ["MAP09-MAP11,E1M1", "map09 - 11 e1m1", ["MAP09", "map10-map11", "MAP09", "E1M1"]]
)
def test_maps_can_be_listed_in_ranges(typed):
    maps = GameServiceSettings.load(playlist_maps=typed).playlist_maps
    assert maps == ("MAP09", "MAP10", "MAP11", "E1M1")


def test_seeds_and_the_cap_come_from_variables(monkeypatch):
    monkeypatch.setenv("SWITCH_PLAYLIST_SEEDS", "9-11, 48")
    monkeypatch.setenv("SWITCH_RUNS_CAP", "1.5 GB")
    settings = GameServiceSettings.load()
    assert (settings.playlist_seeds, settings.runs_cap) == ((9, 10, 11, 48), 1_500_000_000)


@pytest.mark.parametrize("typed", ["5-1", "1-99999999999999999999", "one"])
def test_a_list_that_falls_is_huge_or_is_words_is_refused(typed):
    with pytest.raises(InputError, match="setting playlist_seeds"):
        GameServiceSettings.load(playlist_seeds=typed)
