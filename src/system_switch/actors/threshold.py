"""A threshold for a model that has none set: a percentile of its own recent confidence."""

from collections import deque
from threading import Lock

WINDOW = 200
# Ten seconds of a game. With fewer there is no threshold, and the model never counts as unsure.
MIN_SAMPLES = 20
MAX_VIEWS = 16


class RecentConfidence:
    def __init__(self) -> None:
        self._lock = Lock()
        self._windows: dict[tuple[str, str], deque[float]] = {}

    def threshold(
        self, model: str, view: str, confidence: float, percentile: float
    ) -> float | None:
        """The threshold from the answers before this one, which then joins them."""
        with self._lock:
            if (model, view) not in self._windows:
                if len(self._windows) == MAX_VIEWS:
                    del self._windows[next(iter(self._windows))]
                self._windows[model, view] = deque(maxlen=WINDOW)
            window = self._windows[model, view]
            ranked = sorted(window)
            window.append(confidence)
        return ranked[int(len(ranked) * percentile / 100)] if len(ranked) >= MIN_SAMPLES else None
