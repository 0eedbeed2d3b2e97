"""Reading one of a run's files, which may still be growing or may have been cut short."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Generic, TypeVar

from system_switch.errors import InputError

T = TypeVar("T")

# What a power cut leaves where data never reached the disk.
HOLE = b"\0"


class Lines(Generic[T]):
    """`decode` raises `ValueError` for a line that it cannot read."""

    def __init__(self, name: str, decode: Callable[[bytes], T]) -> None:
        self._name, self._decode = name, decode
        self._number = 1
        self.offset = 0

    def take(self, data: bytes) -> Iterator[T]:
        """The values in `data`, which is the file from `offset` on.

        Half a last line is left for the next call, and so is all from the NULs of a power cut on.
        Any other damage is an `InputError`, after the values before it.
        """
        for line in BytesIO(data.partition(HOLE)[0]):
            whole, text = line.endswith(b"\n"), line.removeprefix(BOM_UTF8).strip()
            try:
                values = [self._decode(text)] if text else []
            except ValueError as error:
                if whole:
                    raise InputError(f"{self._name}, line {self._number}: {error}") from error
                return
            self.offset += len(line)
            self._number += whole
            yield from values
