"""`play`: one game, in this process or on a game service."""

from pathlib import Path
from typing import Annotated, Any

import typer

from switch_cli.exits import FAILED, INTERRUPTED


def _flag(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def command(
    context: typer.Context,
    map: Annotated[str | None, _flag("NAME", "By default the WAD's first: MAP01.")] = None,
    wad: Annotated[str | None, _flag("FILE", "A file, freedoom1.wad or freedoom2.wad.")] = None,
    pwad: Annotated[str | None, _flag("FILE", "A WAD to play over --wad.")] = None,
    seed: Annotated[int | None, _flag("N", "By default 0.")] = None,
    skill: Annotated[int | None, _flag("1-5", "By default 3.")] = None,
    monsters: Annotated[bool | None, typer.Option(help="By default with.")] = None,
    seconds: Annotated[float | None, _flag("S", "Game time over all lives; 900.")] = None,
    clock: Annotated[str | None, _flag("real|fast", "Fast waits for models; real never.")] = None,
    actor: Annotated[
        str | None,
        _flag("NAME|URL", "oracle (the default), reflex, random, always:KEY, or a model."),
    ] = None,
    thinker: Annotated[
        str | None, _flag("NAME|URL", "planner (the default), rule, none, or a model.")
    ] = None,
    preset: Annotated[str | None, _flag("NAME", "The gate's: default, off, paper...")] = None,
    actor_latency: Annotated[float | None, _flag("S", "Deliver answers this late.")] = None,
    thinker_latency: Annotated[float | None, _flag("S", "Deliver thoughts this late.")] = None,
    wording: Annotated[Path | None, _flag("FILE", "Your wording of states and options.")] = None,
    on: Annotated[str | None, _flag("HOST:PORT", "Play on this game service.")] = None,
    out: Annotated[Path | None, _flag("DIR", "By default a new folder in runs/.")] = None,
) -> None:
    """Play one map, and show the thoughts as they come.

    Exits with 0 when the game was played, won or not, and with 2 on bad input.
    """
    from switch_cli.playing import play
    from switch_cli.settings import PlaySettings, check_settings_file

    check_settings_file()
    settings = PlaySettings.load(**context.params)
    reason = play(settings).reason
    if reason not in ("exit", "time_limit"):
        raise typer.Exit(INTERRUPTED if reason == "stopped" else FAILED)
