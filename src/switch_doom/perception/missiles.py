"""The missiles that have been on screen, flown on by reckoning once they leave it."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass

from switch_doom.engine.engine import Label
from switch_doom.things import HOMING_DEGREES, HOMING_TICS, MISSILES, Projectile
from switch_doom.units import TICS_PER_SECOND

FORGET_TICS, FORGET_HOMING_TICS = TICS_PER_SECOND, 4 * TICS_PER_SECOND
# Anything slower has burst, or is a lost soul that is not charging.
SLOWEST_SPEED = 5
HOMING_TURN = math.radians(HOMING_DEGREES)


@dataclass(slots=True, eq=False)
class Missile:
    kind: Projectile
    at: complex
    velocity: complex
    z: float
    climb: float
    # The tic for which the above hold, and the last on which it was seen.
    tic: int
    seen_tic: int
    # Only some of a revenant's missiles home, so one is taken to until it fails to turn.
    homing: bool
    aimless_tics: int = 0

    def turn_to(self, player: complex) -> float:
        return cmath.phase((player - self.at) / self.velocity)

    def fly_to(self, tic: int, player: complex) -> None:
        for now in range(self.tic, tic):
            if self.homing and now % HOMING_TICS == 0:
                turn = max(-HOMING_TURN, min(HOMING_TURN, self.turn_to(player)))
                self.velocity *= cmath.exp(1j * turn)
            self.at += self.velocity
            self.z += self.climb * (not self.homing)
        self.tic = tic


class Missiles:
    def __init__(self, in_open_air: Callable[[complex, float], bool]) -> None:
        self._in_open_air = in_open_air
        self._known: dict[int, Missile] = {}
        self._headings: dict[int, complex] = {}
        # Those that will pass near the player within a second or so.
        self.incoming: list[Missile] = []

    def see(self, labels: list[Label], tic: int, player: complex) -> None:
        for label in labels:
            if label.name in MISSILES and math.hypot(label.vx, label.vy) > SLOWEST_SPEED:
                self._note(label, tic, player)
            else:
                self._known.pop(label.id, None)
        for number, missile in list(self._known.items()):
            if missile.seen_tic < tic:
                missile.fly_to(tic, player)
                limit = FORGET_HOMING_TICS if missile.homing else FORGET_TICS
                if tic - missile.seen_tic > limit or not self._in_open_air(missile.at, missile.z):
                    del self._known[number]
        self._headings = {n: h for n, h in self._headings.items() if n in self._known}
        self.incoming = [m for m in self._known.values() if _nears(m, player)]

    def _note(self, label: Label, tic: int, player: complex) -> None:
        kind, velocity = MISSILES[label.name], complex(label.vx, label.vy)
        at, before = complex(label.x, label.y), self._known.get(label.id)
        missile = Missile(kind, at, velocity, label.z, label.vz, tic, tic, kind.may_home)
        if before and self._headings[label.id] == velocity:
            wide = abs(missile.turn_to(player)) > HOMING_TURN / 3
            missile.aimless_tics = before.aimless_tics + wide * (tic - before.seen_tic)
            missile.homing &= missile.aimless_tics <= 2 * HOMING_TICS
        self._known[label.id], self._headings[label.id] = missile, velocity


def _nears(missile: Missile, player: complex) -> bool:
    ahead = (player - missile.at) / missile.velocity
    if missile.homing:
        return abs(ahead) < 45
    return 0 < ahead.real < 35 and abs(ahead.imag * missile.velocity) < 220
