"""Calibration and sensitivity: whether confidence means what it says, and what it tells apart."""

import numpy as np
from scipy import sparse
from sklearn.metrics import roc_curve

from system_switch.statistics.resampling import Bools, Floats, Games, Ints, Statistic, divide

BINS = 15


def reliability(confidence: Floats, right: Bools) -> tuple[Floats, Floats, Floats]:
    """The share of answers, mean confidence and accuracy of each bin that has answers.

    A bin is open below and closed above, and 0 joins the first.
    """
    bins = np.searchsorted(np.arange(1, BINS) / BINS, confidence)
    sizes = np.bincount(bins)
    used = sizes > 0
    return (
        sizes[used] / len(bins),
        np.bincount(bins, confidence)[used] / sizes[used],
        np.bincount(bins, right)[used] / sizes[used],
    )


def ece(confidence: Floats, right: Bools) -> float:
    shares, confidences, accuracies = reliability(confidence, right)
    return float(shares @ np.abs(confidences - accuracies))


def auroc(games: Games, confidence: Floats, right: Bools, groups: Ints | None = None) -> Statistic:
    """The chance that a right answer is more confident than a wrong one; a tie counts half.

    With `groups`, numbered from 0, only pairs within a group count. scikit-learn's AUROC has no
    groups, and would sort again for each resample.
    """
    if groups is None:
        groups = np.zeros(len(right), dtype=np.int64)
    floor = groups * len(right)
    rank = floor + np.unique(confidence, return_inverse=True)[1]
    order = np.argsort(rank[~right], kind="stable")
    wrong_ranks, wrong_games = rank[~right][order], games.index[~right][order]
    right_games = games.index[right]

    def places(ranks: Ints) -> sparse.csr_array:
        """For each game, where these ranks of its right answers fall among the wrong answers."""
        columns = np.searchsorted(wrong_ranks, ranks[right])
        return _tally(right_games, columns, (len(games.names), len(wrong_ranks) + 1))

    twice_beaten = places(rank) + places(rank + 1) - 2 * places(floor)
    shape = (int(groups.max()) + 1, len(games.names))
    rights = _tally(groups[right], right_games, shape)
    wrongs = _tally(groups[~right], games.index[~right], shape)

    def statistic(counts: Ints) -> Floats:
        wrong_before = np.zeros((len(counts), len(wrong_games) + 1), dtype=np.int64)
        np.cumsum(counts.take(wrong_games, axis=1), axis=1, out=wrong_before[:, 1:])
        wins = ((twice_beaten @ wrong_before.T) * counts.T).sum(axis=0) / 2
        return divide(wins, ((rights @ counts.T) * (wrongs @ counts.T)).sum(axis=0))

    return statistic


def _tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), dtype=np.int64), (rows, columns)), shape=shape)


def separating_threshold(confidence: Floats, right: Bools) -> float | None:
    """The confidence below which lie most of the wrong answers and fewest of the right ones.

    This is the maximum of Youden's J. None where no threshold does better than chance.
    """
    if right.all() or not right.any():
        return None
    wrong_kept, right_kept, thresholds = roc_curve(right, confidence)
    best = int(np.argmax(right_kept - wrong_kept))
    return float(thresholds[best]) if right_kept[best] > wrong_kept[best] else None
