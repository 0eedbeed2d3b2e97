"""Doom's measures. Lengths are in map units unless a name says otherwise."""

import numpy as np
from numpy.typing import NDArray

TICS_PER_SECOND = 35
UNITS_PER_METRE = 32

PLAYER_RADIUS = 16
PLAYER_HEIGHT = 56
EYE_HEIGHT = 41
SHOT_HEIGHT = 36
STEP_HEIGHT = 24
USE_RANGE = 64

# A movement button saturates at 50, and each point adds 1/32 unit a tic to the velocity.
FULL_THRUST = 50
THRUST_PER_POINT = 1 / 32
FRICTION = 0.90625
RUN_SPEED = FULL_THRUST * THRUST_PER_POINT / (1 - FRICTION)

Ints = NDArray[np.intp]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# Points as x + yi.
Places = NDArray[np.complex128]
Point = tuple[float, float]
