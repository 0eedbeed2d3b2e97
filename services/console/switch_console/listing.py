"""One row of the list of runs, for a game or for a case."""

from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from switch_console.sources import Stored

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class _Settings:
    map: str = ""
    seed: int | None = None
    preset: str = ""
    forked_at: int | None = None


@dataclass(frozen=True, slots=True)
class _Header:
    domain: str = ""
    settings: _Settings = field(default_factory=_Settings)


@dataclass(frozen=True, slots=True)
class _Summary:
    """A game's has `reason`, `actors` and `thinkers`; a case's has `ending` and `models`."""

    reason: str = ""
    ending: str = ""
    actors: tuple[str, ...] = ()
    thinkers: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    game_seconds: float | None = None
    steps: int | None = None
    deaths: int | None = None
    kills: int | None = None
    thoughts: int | None = None


def row_of(run: Stored) -> dict[str, object]:
    """A damaged run is listed too, so that it can be opened as far as it goes."""
    header, summary = _lenient(run.header, _Header), _lenient(run.summary, _Summary)
    return {
        "name": run.name,
        "when": run.when,
        "place": header.settings.map or header.domain,
        "seed": header.settings.seed,
        "preset": header.settings.preset,
        "fork": header.settings.forked_at,
        "models": ", ".join((*summary.actors, *summary.thinkers, *summary.models)),
        "ending": "live" if run.growing else summary.reason or summary.ending or "unfinished",
        "seconds": summary.game_seconds,
        "steps": summary.steps,
        "deaths": summary.deaths,
        "kills": summary.kills,
        "thoughts": summary.thoughts,
    }


def _lenient(data: bytes, kind: type[T]) -> T:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data.removeprefix(BOM_UTF8), type=kind)
    return kind()
