"""Where an experiment's games are played."""

import queue
from pathlib import Path
from typing import Protocol

from joblib import cpu_count  # type: ignore[import-untyped]

from switch_lab.experiment.design import Trial
from switch_lab.experiment.player import Player
from switch_lab.experiment.results import Result


class Hosts(Protocol):
    # How many games are worth asking for at once.
    capacity: int

    def play(self, trial: Trial, folder: Path) -> Result:
        """Blocks until the run is in `folder`. After `close` it raises `CancelledError`."""

    def close(self) -> None: ...


class ThisHost:
    def __init__(self, workers: int | None) -> None:
        """By default, a player for each core that this process may use."""
        self.capacity = workers or cpu_count()
        self._players = [Player() for _ in range(self.capacity)]
        # The player that was busy last has its level at hand.
        self._idle: queue.LifoQueue[Player] = queue.LifoQueue()
        for player in self._players:
            self._idle.put(player)

    def play(self, trial: Trial, folder: Path) -> Result:
        player = self._idle.get()
        try:
            return player.play(trial, folder)
        finally:
            self._idle.put(player)

    def close(self) -> None:
        for player in self._players:
            player.close()
