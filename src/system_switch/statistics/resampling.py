"""Drawing games again, with the very draws of the paper's scripts."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# Counts are integers because numpy accumulates those six times as fast.
Statistic = Callable[[Ints], Floats]
Interval = tuple[float, float]

RESAMPLES = 2000
HALVINGS = 500
# Resamples are handled in blocks of about this many answers, which stay in the processor's cache.
BLOCK_ANSWERS = 100_000


@dataclass(frozen=True, slots=True)
class Games:
    """The game of each answer, as an index into `names`, which are in order of first appearance."""

    index: Ints
    names: tuple[str, ...]

    @classmethod
    def of(cls, names: Sequence[str]) -> "Games":
        numbers: dict[str, int] = {}
        index = [numbers.setdefault(name, len(numbers)) for name in names]
        return cls(np.array(index, dtype=np.int64), tuple(numbers))

    def totals(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.index, values, len(self.names)).astype(np.float64)

    def point(self, statistic: Statistic) -> Floats:
        """The statistic of the whole set."""
        value: Floats = statistic(np.ones((1, len(self.names)), dtype=np.int64))[0]
        return value

    def resamples(self) -> Iterator[Ints]:
        """Blocks of counts: as many games as there are, drawn with replacement."""
        size = len(self.names)
        draws = _Choices(size)
        for rows in self._block_sizes(RESAMPLES):
            drawn = draws.take(rows * size).reshape(rows, size) + size * np.arange(rows)[:, None]
            yield np.bincount(drawn.ravel(), minlength=rows * size).reshape(rows, size)

    def halves(self) -> Iterator[Ints]:
        """Blocks of counts that hold half of the games, rounded down, once each."""
        by_name = sorted(range(len(self.names)), key=self.names.__getitem__)
        generator = random.Random(1)
        for rows in self._block_sizes(HALVINGS):
            counts = np.zeros((rows, len(by_name)), dtype=np.int64)
            for row in counts:
                row[generator.sample(by_name, len(by_name) // 2)] = 1
            yield counts

    def _block_sizes(self, total: int) -> list[int]:
        rows = max(1, BLOCK_ANSWERS // len(self.index))
        return [min(rows, total - done) for done in range(0, total, rows)]


class _Choices:
    """The values of `random.Random(0).choice(range(size))`, made in bulk."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._generator = random.Random(0)
        self._spare: Ints = np.empty(0, dtype=np.int64)

    def take(self, count: int) -> Ints:
        while len(self._spare) < count:
            # `choice` keeps the top bits of a 32-bit word, and tries again if they are too large.
            words = np.frombuffer(self._generator.randbytes(4 * count), dtype="<u4")
            values = words >> (32 - self._size.bit_length())
            self._spare = np.concatenate([self._spare, values[values < self._size]])
        taken, self._spare = self._spare[:count], self._spare[count:]
        return taken


def divide(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """NaN where there is nothing to divide by."""
    return top / np.where(bottom == 0, np.nan, bottom)


def mean(games: Games, values: Floats | Bools) -> Statistic:
    totals, sizes = games.totals(values), games.totals(np.ones(len(values)))
    return lambda counts: divide(counts @ totals, counts @ sizes)


def over(blocks: Iterable[Ints], statistics: Sequence[Statistic]) -> list[Floats]:
    """Each statistic's values on all the blocks, which are read once."""
    results = [[statistic(counts) for statistic in statistics] for counts in blocks]
    return [np.concatenate(values) for values in zip(*results, strict=True)]


def interval(values: Floats) -> Interval | None:
    """The middle 95% of the values that are defined."""
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < 2:
        return None
    return float(ordered[int(0.025 * len(ordered))]), float(ordered[int(0.975 * len(ordered)) - 1])
