"""The files that a game leaves."""

from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

import msgspec

from switch_doom.engine.buttons import BUTTON_NAMES, PLAYER_SETTINGS, Buttons
from switch_doom.game.settings import GameSettings
from switch_doom.game.summary import SUMMARY_FILE, Tally
from system_switch.errors import InputError
from system_switch.trace import Header, Record, TraceWriter

INPUTS_FILE = "inputs.jsonl"
PATH_FILE = "path.json"
FORMAT_VERSION = 1


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use already; choose a new or empty folder")


class RunFolder:
    """Any write may raise `OSError`."""

    def __init__(self, folder: Path, settings: GameSettings, game_id: str) -> None:
        self._folder, self._settings = folder, settings
        check_unused(folder)
        with ExitStack() as files:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                header = Header("doom", {"game": game_id, **asdict(settings)})
                self._trace = files.enter_context(closing(TraceWriter(folder, header)))
                self._inputs = files.enter_context((folder / INPUTS_FILE).open("xb"))
            except OSError as error:
                raise InputError(f"cannot write a run in {folder}: {error.strerror}") from error
            self._files = files.pop_all()

    def begin_life(self, seed: int) -> None:
        settings = self._settings
        life = {
            "version": FORMAT_VERSION,
            "wad": settings.wad,
            **({"pwad": settings.pwad} if settings.pwad else {}),
            "map": settings.map,
            "skill": settings.skill,
            "seed": seed,
            "monsters": settings.monsters,
            "buttons": BUTTON_NAMES,
            "settings": PLAYER_SETTINGS,
        }
        self._inputs.write(msgspec.json.encode(life) + b"\n")

    def press(self, buttons: Buttons) -> None:
        self._inputs.write(msgspec.json.encode(buttons.values()) + b"\n")

    def write(self, record: Record) -> None:
        """The buttons are flushed first, so that they always reach as far as the trace."""
        self._inputs.flush()
        self._trace.write(record)

    def finish(self, tally: Tally) -> None:
        paths = msgspec.json.encode({"version": FORMAT_VERSION, "lives": tally.paths})
        summary = msgspec.json.format(msgspec.json.encode(tally.summary()))
        for name, content in ((PATH_FILE, paths), (SUMMARY_FILE, summary)):
            # Renamed into place, so that a reader never meets half a file.
            draft = self._folder / f".{name}"
            draft.write_bytes(content + b"\n")
            draft.replace(self._folder / name)

    def close(self) -> None:
        self._files.close()
