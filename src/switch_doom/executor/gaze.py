"""Glances: a tic's look to the side or behind, whenever a command can spare the view."""

import math

import numpy as np

from switch_doom.executor.intent import Intent
from switch_doom.perception.sight import HALF_VIEW_DEGREES
from switch_doom.perception.world import World
from switch_doom.things import FLAMES_TICS, MONSTERS, Attack
from switch_doom.units import TICS_PER_SECOND

SECTORS = 12
SECTOR_DEGREES = 360 / SECTORS
# How long a direction may go unwatched: with a monster there, with one anywhere about, and with
# none seen lately.
SHOOTER_TICS, WARY_TICS, CALM_TICS = 9, 24, 70
WARY_FOR_TICS = 4 * TICS_PER_SECOND
# A shooter is watched within this range, and this much more for each point of its danger.
WATCH_RANGE, RANGE_PER_DANGER = 300, 60
# Nothing can come from a wall that is nearer than this.
WALL_RANGE = 110
_DIRECTIONS = np.exp(2j * np.pi * np.arange(SECTORS) / SECTORS)


def _sector(degrees: float) -> int:
    return round(degrees / SECTOR_DEGREES) % SECTORS


class Gaze:
    def __init__(self, world: World) -> None:
        self._world = world
        self._watched_tics = [0] * SECTORS
        # Where the player faced before the glance that it is taking.
        self.back_to: float | None = None
        # The look after which a glance was last considered.
        self._asked_tic = -1

    def steer(self, intent: Intent) -> Intent:
        """The intent, with the head turned if a glance is due or has just been taken."""
        world, back_to, self.back_to = self._world, self.back_to, None
        if world.just_looked:
            self._note_look()
        if intent.watchful and world.things.monsters_met and self._asked_tic < world.looked_tic:
            self._asked_tic = world.looked_tic
            faced = world.body.angle if back_to is None else back_to
            if (glance := self._most_overdue(faced)) is not None:
                self.back_to = faced
                return intent._replace(face=glance, aim=True, blink_tics=1)
        if back_to is None:
            return intent
        face = back_to if intent.face is None else intent.face
        return intent._replace(face=face, aim=True, blink_tics=min(intent.blink_tics, 3))

    def _note_look(self) -> None:
        world = self._world
        ahead = _sector(world.body.angle)
        for sector in (ahead - 1, ahead, ahead + 1):
            self._watched_tics[sector % SECTORS] = world.tic
        if world.things.blast_tic == world.tic + FLAMES_TICS:
            self._watched_tics = [-CALM_TICS] * SECTORS
        if world.hit_tic == world.tic and abs(world.body.turn_to(world.hit_bearing)) > 45:
            self._watched_tics[_sector(world.hit_bearing)] = -CALM_TICS

    def _periods(self) -> list[int]:
        world, body = self._world, self._world.body
        wary = world.tic - max(world.things.monster_tic, world.hit_tic) < WARY_FOR_TICS
        periods = [WARY_TICS if wary else CALM_TICS] * SECTORS
        for thing in world.things.targets.values():
            monster = MONSTERS.get(thing.name)
            if monster and world.tic - thing.seen_tic < 2 * TICS_PER_SECOND:
                shoots = monster.attack is Attack.MISSILE
                reach = WATCH_RANGE + shoots * RANGE_PER_DANGER * monster.danger
                if body.distance(thing.x, thing.y) < reach:
                    periods[_sector(body.bearing(thing.x, thing.y))] = SHOOTER_TICS
        return periods

    def _most_overdue(self, faced: float) -> float | None:
        world, body = self._world, self._world.body
        watched = zip(self._watched_tics, self._periods(), strict=True)
        lateness = [(world.tic - tic) / period for tic, period in watched]
        for sector in range(SECTORS):
            if abs(math.remainder(sector * SECTOR_DEGREES - faced, 360)) < HALF_VIEW_DEGREES:
                lateness[sector] = 0
        if max(lateness) < 1:
            return None
        ends = complex(*body.at) + WALL_RANGE * _DIRECTIONS
        for sector in np.flatnonzero(~world.clear(ends)).tolist():
            lateness[sector], self._watched_tics[sector] = 0, world.tic
        if max(lateness) < 1:
            return None
        worst = lateness.index(max(lateness))
        covered = [
            (sum(lateness[(centre + side) % SECTORS] for side in (-1, 0, 1)), centre)
            for centre in (worst - 1, worst, worst + 1)
        ]
        return max(covered)[1] * SECTOR_DEGREES
