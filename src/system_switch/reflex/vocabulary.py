"""From phrases to weighted rows of an embedding table."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from system_switch.reflex.reading import Phrase

Indices = NDArray[np.int32]
Values = NDArray[np.float32]


class Vocabulary:
    """Row 0 is in every phrase. Each term has a row, and then each knot of each slot.

    A number is shared between the rows of the two knots around it. What is unknown is passed over.
    """

    def __init__(self, terms: Sequence[str], knots: Mapping[str, Sequence[float]]) -> None:
        self.terms, self.knots = terms, knots
        self._term_rows = {term: row for row, term in enumerate(terms, 1)}
        self.slot_rows: dict[str, range] = {}
        self.size = 1 + len(terms)
        for slot, values in knots.items():
            self.slot_rows[slot] = range(self.size, self.size + len(values))
            self.size += len(values)
        self._rows_of = lru_cache(maxsize=4096)(self._look_up)

    def bags(self, phrases: Iterable[Phrase]) -> tuple[Values, Indices, Indices]:
        """Weights, rows, and the bounds of each phrase in them: a matrix in the CSR form."""
        rows: list[int] = []
        weights: list[float] = []
        bounds = [0]
        for terms, numbers in phrases:
            known = self._rows_of(terms)
            rows += known
            weights += [1.0] * len(known)
            for slot, value in numbers:
                if knots := self.knots.get(slot):
                    above = bisect_right(knots, value, 1, len(knots) - 1)
                    low, high = knots[above - 1], knots[above]
                    share = min(max((value - low) / (high - low), 0.0), 1.0)
                    row = self.slot_rows[slot][above]
                    rows += (row - 1, row)
                    weights += (1 - share, share)
            bounds.append(len(rows))
        return np.array(weights, np.float32), np.array(rows, np.int32), np.array(bounds, np.int32)

    def _look_up(self, terms: tuple[str, ...]) -> tuple[int, ...]:
        return (0, *filter(None, map(self._term_rows.get, terms)))
