"""A run's append-only record: one JSON object a line, each with its `kind`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from system_switch.errors import InputError
from system_switch.events import Arrival, Fault, Opening, PlanEnd, Silence, Swap
from system_switch.plans import Override
from system_switch.steps import Ending, Step

FORMAT_VERSION = 1
TRACE_FILE = "trace.jsonl"


@dataclass(frozen=True, slots=True)
class Header:
    domain: str
    settings: dict[str, Any]
    version: int = FORMAT_VERSION


Record = Header | Step | Opening | Arrival | Silence | Override | PlanEnd | Swap | Fault | Ending

KINDS: dict[str, type[Record]] = {
    "header": Header,
    "step": Step,
    "trigger": Opening,
    "thought": Arrival,
    "silence": Silence,
    "plan": Override,
    "plan_end": PlanEnd,
    "swap": Swap,
    "fault": Fault,
    "ending": Ending,
}
_PREFIXES = {record: b'{"kind":"%s",' % kind.encode() for kind, record in KINDS.items()}


@dataclass(frozen=True, slots=True)
class _Tag:
    kind: str
    version: int = FORMAT_VERSION


class TraceWriter:
    """Flushes each record, so that the trace is readable mid-run and after a crash."""

    def __init__(self, folder: Path, header: Header) -> None:
        self._file = (folder / TRACE_FILE).open("xb")
        self.write(header)

    def write(self, record: Record) -> None:
        self._file.write(_PREFIXES[type(record)] + msgspec.json.encode(record)[1:] + b"\n")
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def read_trace(folder: Path) -> Iterator[Record]:
    """The records of a run, as far as it goes: a last line that was cut short is left out."""
    path = folder / TRACE_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a run: it has no {TRACE_FILE}")
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield decode_record(line)
            except (ValueError, RecursionError) as error:
                if line.endswith(b"\n"):
                    raise InputError(f"{path}, line {number}: {error}") from error


def decode_record(line: bytes) -> Record:
    tag = msgspec.json.decode(line, type=_Tag)
    if tag.version > FORMAT_VERSION:
        raise ValueError(f"format {tag.version} is newer than this release's {FORMAT_VERSION}")
    if tag.kind not in KINDS:
        raise ValueError(f"unknown kind of record {tag.kind!r}")
    return msgspec.json.decode(line, type=KINDS[tag.kind])
