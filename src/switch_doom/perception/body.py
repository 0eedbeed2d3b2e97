"""The player's position and motion: seen at each look, and reckoned from the buttons between."""

import math
from dataclasses import dataclass

from switch_doom.engine.buttons import Buttons
from switch_doom.engine.engine import Look
from switch_doom.units import FRICTION, THRUST_PER_POINT, Point


@dataclass(slots=True)
class Body:
    x: float
    y: float
    z: float
    vx: float
    vy: float
    angle: float
    on_ground: bool

    @classmethod
    def seen(cls, look: Look) -> "Body":
        return cls(look.x, look.y, look.z, look.vx, look.vy, look.angle, bool(look.on_ground))

    @property
    def at(self) -> Point:
        return self.x, self.y

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)

    def distance(self, x: float, y: float) -> float:
        return math.hypot(x - self.x, y - self.y)

    def bearing(self, x: float, y: float) -> float:
        return math.degrees(math.atan2(y - self.y, x - self.x))

    def turn_to(self, angle: float) -> float:
        """The least turn to the left that faces `angle`."""
        return (angle - self.angle + 180) % 360 - 180

    def reckon(self, buttons: Buttons) -> None:
        """Move as the engine will, unless something is in the way."""
        self.angle = (self.angle - buttons.turn) % 360
        if self.on_ground:
            cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
            self.vx += (buttons.forward * cos + buttons.right * sin) * THRUST_PER_POINT
            self.vy += (buttons.forward * sin - buttons.right * cos) * THRUST_PER_POINT
        self.x += self.vx
        self.y += self.vy
        if self.on_ground:
            self.vx *= FRICTION
            self.vy *= FRICTION
