"""Reading the files that users bring, and writing so that a crash leaves no half of one.

A number may be written as `3.0` or `"3"`, as data frames and spreadsheets export it.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from system_switch.errors import InputError

T = TypeVar("T")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: {error}") from error


def read_json(path: Path, kind: type[T]) -> T:
    data = read_text(path).encode()
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    except msgspec.DecodeError as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = data[: int(byte[1]) if byte else None].rstrip().count(b"\n") + 1
        raise InputError(f"{path}, line {line}: {error}") from error


def read_json_lines(path: Path, kind: type[T]) -> Iterator[tuple[int, T]]:
    """Each value with the number of its line. Blank lines are passed over."""
    decoder = msgspec.json.Decoder(kind, strict=False)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                yield number, decoder.decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: {error}") from error


def write_whole(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            # Otherwise a power cut can leave an empty file in the place of the old one.
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_json(path: Path, value: object) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")
