"""An actor from which benchmarks get the requests of a real game."""

from switch_doom.oracle import Oracle
from system_switch.actor import Reply, Request


class Listening(Oracle):
    def __init__(self) -> None:
        super().__init__()
        self.requests: list[Request] = []

    def answer(self, request: Request, timeout_s: float) -> Reply:
        self.requests.append(request)
        return super().answer(request, timeout_s)
