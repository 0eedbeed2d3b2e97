"""The callbacks that listen to one stream in one process."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Generic, TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class _Subscription:
    close: Callable[[], None]


class Subscribers(Generic[T]):
    def __init__(self) -> None:
        # Replaced, never changed, so that delivery needs no lock.
        self._callbacks: dict[object, Callable[[T], None]] = {}
        self._lock = Lock()

    def add(self, callback: Callable[[T], None]) -> _Subscription:
        token = object()

        def remove() -> None:
            with self._lock:
                self._callbacks = {t: c for t, c in self._callbacks.items() if t is not token}

        with self._lock:
            self._callbacks = {**self._callbacks, token: callback}
        return _Subscription(remove)

    def deliver(self, message: T) -> None:
        for callback in self._callbacks.values():
            try:
                callback(message)
            except Exception:  # One broken subscriber must not stop the publisher or the others.
                log.exception("a subscriber failed on a %s", type(message).__name__)

    def clear(self) -> None:
        with self._lock:
            self._callbacks = {}
