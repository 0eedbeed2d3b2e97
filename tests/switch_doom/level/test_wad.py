from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.maps import BLUE_KEY, DESTINATION, DOOR, Room, draw
from switch_doom.game.settings import GameSettings, check
from switch_doom.level.level import Level
from switch_doom.level.wad import fair_copy, find_wad, maps_in, pack_wad, read_wad
from system_switch.errors import InputError


def analyse(wad):
    return [Level(fair_copy(name, lumps, 3)) for name, lumps in maps_in(wad, "it").items()]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    rooms = {"D": DOOR, "L": Room(64, tag=1), "X": Room(64, tag=2)}
    lines = {".D": 26, "TL": (62, 1), ":T": (97, 2)}
    things = [(BLUE_KEY, "."), (DESTINATION, "X")]
    return Path(
        draw(tmp_path_factory.mktemp("wad"), ["S.D:TLX"], rooms, lines, things)
    ).read_bytes()


def edited(wad, **changes):
    lumps = {name: bytes(lump) for name, lump in maps_in(wad, "it")["MAP01"].items()}
    return pack_wad(
        [("MAP01", b""), *((k, v) for k, v in (lumps | changes).items() if v is not None)]
    )


@settings(max_examples=150)
@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=4))
def test_a_damaged_wad_is_analysed_or_refused_but_never_crashes(small, damage):
    wad = bytearray(small)
    for place, byte in damage:
        wad[int(place * len(wad))] = byte
    with suppress(InputError):
        assert all(level.attainable[level.start] for level in analyse(bytes(wad)))


@given(st.floats(0, 1, exclude_max=True))
def test_a_wad_that_is_cut_short_is_refused(small, share):
    with pytest.raises(InputError, match=r"is not a WAD|is damaged"):
        analyse(small[: int(share * len(small))])


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"BEHAVIOR": b"x"}, "Hexen format"),
        ({"TEXTMAP": b"x"}, "UDMF format"),
        ({"SECTORS": None}, "SECTORS lump is missing"),
        ({"SECTORS": bytes(26 * 2049)}, "2049 sectors; the engine takes 1 to 2048"),
        ({"LINEDEFS": bytes(14 * 8193)}, "8193 lines"),
        ({"THINGS": b""}, "no start"),
        ({"VERTEXES": bytes(8)}, "refers to vertex"),
    ],
)
def test_a_map_that_cannot_be_played_is_refused_with_its_cause(small, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        analyse(edited(small, **changes))


def test_a_pwad_is_played_over_the_freedoom_that_has_its_kind_of_map(tmp_path):
    for name, base in (("MAP07", "freedoom2.wad"), ("E2M3", "freedoom1.wad")):
        wad = draw(tmp_path, ["SX"], name=name)
        checked = check(GameSettings(wad=wad))
        assert (checked.wad, checked.pwad, checked.map) == (base, wad, name)


def test_an_iwad_that_the_engine_could_not_start_on_is_refused(tmp_path, small):
    (tmp_path / "bare.wad").write_bytes(b"I" + small[1:])
    with pytest.raises(InputError, match="an IWAD needs COLORMAP, PLAYPAL"):
        check(GameSettings(wad=str(tmp_path / "bare.wad")))


def test_every_map_of_freedoom_2_with_an_exit_line_has_a_conceivable_way_to_it():
    maps = maps_in(read_wad(find_wad("freedoom2.wad")), "freedoom2.wad")
    levels = (Level(fair_copy(name, lumps, 3)) for name, lumps in maps.items())
    cut_off = [lv.data.name for lv in levels if not lv.attainable[lv.exit_patches].any()]
    assert (len(maps), cut_off) == (32, ["MAP30"])
