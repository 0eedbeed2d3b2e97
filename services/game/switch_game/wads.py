"""The WADs that a caller may name."""

from dataclasses import replace
from pathlib import Path

from switch_doom.game.settings import BUNDLED_WADS, GameSettings
from system_switch.errors import InputError


def offered(folder: Path | None) -> dict[str, str]:
    """What the game is to open, by name in lower case."""
    own = sorted(folder.glob("*.[wW][aA][dD]")) if folder else []
    paths = {path.name.lower(): str(path.absolute()) for path in own}
    return paths | {name: name for name in BUNDLED_WADS}


def located(settings: GameSettings, folder: Path | None) -> GameSettings:
    """Names are looked up and never joined to a path, so no other file can be reached."""
    wads = offered(folder)

    def locate(name: str) -> str:
        if found := wads.get(f"{name.lower().removesuffix('.wad')}.wad"):
            return found
        raise InputError(
            f"no WAD named {name!r} here: name one of {', '.join(wads)}, "
            "or put yours into this service's SWITCH_WADS_DIR"
        )

    return replace(settings, wad=locate(settings.wad), pwad=settings.pwad and locate(settings.pwad))
