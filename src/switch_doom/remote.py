"""The game service's client. Every call raises `ModelError` and nothing else."""

from threading import Lock

from switch_doom.v1 import game_pb2
from switch_doom.v1.game_pb2_grpc import GameServiceStub
from system_switch import wire
from system_switch.serving.channel import open_channel
from system_switch.serving.settings import Network
from system_switch.serving.status import calling
from system_switch.stream import Terms
from system_switch.thinker import Scene

TIMEOUT_S = 10.0
MAX_ORIGINS = 64


class RemoteGames:
    def __init__(self, address: str, network: Network) -> None:
        self._peer = f"the game service at {address}"
        self._channel = open_channel(address, network)
        self._stub = GameServiceStub(self._channel)

    def scene(self, game: str) -> Scene:
        with calling(self._peer):
            reply = self._stub.GetScene(game_pb2.GetSceneRequest(game=game), timeout=TIMEOUT_S)
        return wire.decode(reply.scene, Scene)

    def level(self, level_id: str) -> bytes:
        request = game_pb2.GetLevelRequest(level_id=level_id)
        with calling(self._peer):
            return self._stub.GetLevel(request, timeout=TIMEOUT_S).level

    def close(self) -> None:
        self._channel.close()


class Origins:
    """For a gate or thinker, which serves the games of any number of game services."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._known: dict[str, RemoteGames] = {}
        self._lock = Lock()

    def scene(self, terms: Terms) -> Scene:
        return self._at(terms.origin).scene(terms.game)

    def level(self, origin: str, level_id: str) -> bytes:
        return self._at(origin).level(level_id)

    def close(self) -> None:
        with self._lock:
            while self._known:
                self._known.popitem()[1].close()

    def _at(self, origin: str) -> RemoteGames:
        with self._lock:
            games = self._known.pop(origin, None) or RemoteGames(origin, self._network)
            self._known[origin] = games
            if len(self._known) > MAX_ORIGINS:
                self._known.pop(next(iter(self._known))).close()
            return games
