"""A host's named models: the shipped ones, with the user's file laid over them."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from system_switch.errors import InputError
from system_switch.models.entries import Entry

E = TypeVar("E", bound=Entry)
Tables = dict[str, dict[str, Any]]

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("catalogue.toml")
NAME = re.compile(r"\w[\w.:-]{0,63}", re.ASCII)


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int = FORMAT_VERSION
    actors: Tables = {}
    thinkers: Tables = {}


def read_catalogue(kind: type[E], own: Path | None) -> dict[str, E]:
    """The entries of one role. The user's table for a shipped name changes only what it gives."""
    shipped = _read_tables(SHIPPED, kind)
    entries = {name: msgspec.convert(table, kind) for name, table in shipped.items()}
    for name, table in _read_tables(own, kind).items() if own else ():
        try:
            if not NAME.fullmatch(name):
                raise ValueError("a name has at most 64 letters, digits and . : _ -")
            entries[name] = msgspec.convert(_overlay(shipped.get(name, {}), table), kind)
        except ValueError as error:
            dotted = "." not in name and any(key[:1].isdigit() for key in table)
            hint = "; a name with a dot needs quotes" if dotted else ""
            raise InputError(f"{own}, {kind.role} {name!r}: {error}{hint}") from error
    return entries


def _read_tables(path: Path, kind: type[Entry]) -> Tables:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        # Before the rest: a later format may have keys that this release would call unknown.
        if (version := document.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise ValueError(f"its version is {version!r}; this release reads {FORMAT_VERSION}")
        file = msgspec.convert(document, _File)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the catalogue {path} as UTF-8 TOML: {error}") from error
    tables = file.actors if kind.role == "actor" else file.thinkers
    return {name: _normalised(table, path.parent) for name, table in tables.items()}


def _normalised(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Keys may have dashes, as llama.cpp's flags do. Paths start from the catalogue's folder."""
    table = {key.replace("-", "_"): value for key, value in table.items()}
    if isinstance(templates := table.get("templates"), str) and templates:
        table["templates"] = str(folder / Path(templates).expanduser())
    for key in ("weights", "projector"):
        if isinstance(file := table.get(key), str) and file.startswith("~/"):
            table[key] = str(Path(file).expanduser())
    return table


def _overlay(shipped: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    if "weights" in own:
        shipped = {key: value for key, value in shipped.items() if key != "url"}
    tables = {
        key: shipped[key] | value
        for key, value in own.items()
        if isinstance(value, dict) and isinstance(shipped.get(key), dict)
    }
    return shipped | own | tables
