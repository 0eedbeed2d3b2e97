"""What reflex sees in a text: its words, pairs of words, and numbers known by their neighbours."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from system_switch.questions import Option, Question

_NUMBER = re.compile(r"(?<![\w.])(-?\d{1,15}(?:\.\d{1,15})?)(?!\d)")
# A number after `#` names a thing and measures nothing, so it is not read.
_NAME = re.compile(r"#\d+")
_WORD = re.compile(r"\w+")
_CLAUSE_END = re.compile(r"[.;!?]\s|\n")


class Phrase(NamedTuple):
    terms: tuple[str, ...]
    # Each number with a slot, which says what it measures. A number fills two slots.
    numbers: tuple[tuple[str, float], ...]


def read_state(state: str, question: Question) -> list[Phrase]:
    """A phrase for each clause, and one for the instructions."""
    clauses = [clause for clause in _CLAUSE_END.split(state) if clause]
    return [_read(text) for text in (question.instructions, *clauses)]


def read_options(options: Sequence[Option]) -> list[Phrase]:
    """A phrase for each option, which also says where its numbers are the least or the most.

    An option is compared with those that begin with the same word. One without a text, such as a
    bool's, is known by its key.
    """
    phrases = [_read(option.text or option.key) for option in options]
    rivals: dict[tuple[str, str], list[float]] = defaultdict(list)
    for terms, numbers in phrases:
        for slot, value in numbers[::2]:
            rivals[terms[0], slot].append(value)
    ranges = {key: (min(values), max(values)) for key, values in rivals.items()}
    marked = []
    for terms, numbers in phrases:
        marks = [
            f"<{mark}> {slot}"
            for slot, value in numbers[::2]
            for mark, end in zip(("least", "most"), ranges[terms[0], slot], strict=True)
            if value == end
        ]
        marked.append(Phrase((*terms, *marks), numbers))
    return marked


@lru_cache(maxsize=4096)
def _read(text: str) -> Phrase:
    pieces = _NUMBER.split(_NAME.sub("", text))
    terms, slots = _read_around_numbers(tuple(pieces[::2]))
    values = [value for value in map(float, pieces[1::2]) for _ in range(2)]
    return Phrase(terms, tuple(zip(slots, values, strict=True)))


@lru_cache(maxsize=4096)
def _read_around_numbers(pieces: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The terms, the first word first, and for each gap between pieces a wide and a narrow slot."""
    words = ["<start>", *_WORD.findall(pieces[0].lower())]
    gaps = []
    for piece in pieces[1:]:
        gaps.append(len(words))
        words += ["<n>", *_WORD.findall(piece.lower())]
    words.append("<end>")
    slots = []
    for gap in gaps:
        before, after = words[gap - 1], words[gap + 1]
        slots += [f"{before} _" if after == "<end>" else f"_ {after}", f"{before} _ {after}"]
    pairs = map(" ".join, pairwise(words))
    return tuple(dict.fromkeys([*words[1:], *pairs])), tuple(slots)
