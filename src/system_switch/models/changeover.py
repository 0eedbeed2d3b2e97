"""Putting one model in another's place, and the old one back if that fails."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, Protocol

from system_switch.errors import Cause, ModelError
from system_switch.models.reports import Progress
from system_switch.models.seat import M, Seat
from system_switch.models.shelf import Shelf


class Switch(Protocol[M]):
    """Sends new calls to `seat`."""

    def __call__(
        self, seat: Seat[M], covering: bool = False, problem: ModelError | None = None
    ) -> None: ...


class Changeover(Generic[M]):
    def __init__(
        self, shelf: Shelf, switch: Switch[M], report: Callable[[Progress], None], old: Seat[M]
    ) -> None:
        self._shelf = shelf
        self._switch: Switch[M] = switch
        self._report = report
        self._old: Seat[M] = old
        self._cover: Seat[M] | None = None

    def run(self, new: Seat[M], cover: Callable[[], Seat[M]], accept: Callable[[], None]) -> None:
        """`accept` is the last test of the new model, once it is warm."""
        routed = False
        try:
            routed = self._shelf.fetch(new.name, self._report)
            if routed and self._shelf.fit_together(self._old.name, new.name):
                self._shelf.make_room(self._old.name)
            elif routed:
                self._stand_in(cover())
                self._shelf.make_room()
            self._report(Progress(f"loading and warming up {new.spec}"))
            new.who = new.model.ready()
            accept()
        except Exception:
            new.model.close()
            if routed:
                self._bring_back()
            raise
        else:
            self._switch(new)
            self._retire(new)
        finally:
            if self._cover:
                self._cover.drain()
                self._cover.model.close()

    def _stand_in(self, cover: Seat[M]) -> None:
        cover.who = cover.model.ready()
        stage = f"unloading {self._old.spec} to make room; the built-in {cover.spec} covers"
        self._report(Progress(stage))
        self._cover = cover
        self._switch(cover, covering=True)
        self._old.drain()

    def _retire(self, new: Seat[M]) -> None:
        self._old.drain()
        self._old.model.close()
        if self._old.name in self._shelf.entries():
            # Without a router there is nothing to unload.
            with suppress(ModelError):
                self._shelf.unload_all_but(new.name)

    def _bring_back(self) -> None:
        old = self._old
        problem = None if old.who else ModelError(Cause.LOADING, f"{old.spec} is starting")
        try:
            self._shelf.unload_all_but(old.name)
            if self._cover and old.who:
                self._report(Progress(f"loading {old.spec} again"))
                old.who = old.model.ready()
        except ModelError as error:
            problem = error
        finally:
            if self._cover:
                self._switch(old, problem=problem)
