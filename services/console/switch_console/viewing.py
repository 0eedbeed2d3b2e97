"""The calls that show runs and games."""

import asyncio
from collections import OrderedDict
from contextlib import suppress
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CollectorRegistry, Counter

from switch_console.feed import Feed
from switch_console.listing import row_of
from switch_console.pictures import Pictures
from switch_console.reading import Reading
from switch_console.sources import Shelf, Stage
from switch_console.speech import Speech
from switch_doom.game.summary import SUMMARY_FILE
from switch_doom.replay.chart import Chart, chart_of
from switch_doom.replay.glances import steady_tic
from switch_doom.replay.recording import settings_of
from system_switch.errors import InputError

KEPT_RUNS = 12
Count = Annotated[int, Query(ge=0)]


def as_json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


class Viewing:
    def __init__(self, shelf: Shelf, stage: Stage | None, registry: CollectorRegistry) -> None:
        self._shelf, self._stage = shelf, stage
        self._feeds: OrderedDict[str, Feed] = OrderedDict()
        self._pictures, self._speech = Pictures(), Speech()
        self._frames = Counter(
            "switch_console_frames", "Frames fetched from running games.", registry=registry
        )
        self._subscription = stage.stream.on_notices(self._speech.hear) if stage else None

    def add_to(self, routes: APIRouter) -> None:
        for call in (self.runs, self.games, self.run, self.live, self.step, self.picture):
            routes.get(f"/{call.__name__}")(call)

    def close(self) -> None:
        if self._subscription:
            self._subscription.close()
        self._pictures.close()

    def runs(self) -> Response:
        return as_json([row_of(run) for run in self._shelf.runs()])

    def games(self) -> Response:
        return as_json(self._stage.games() if self._stage else [])

    async def run(self, name: str) -> Response:
        # Unless it is being written now, read it afresh: its folder may have been used again.
        if (kept := self._feeds.get(name)) and not (kept.growing and not kept.reading.ended):
            del self._feeds[name]
        feed = await self._feed(name)
        return await asyncio.to_thread(self._open, feed)

    async def live(self, request: Request) -> Response:
        """Answers with the next frame. It runs for every frame of every viewer, so it is spare."""
        query = request.query_params
        try:
            name, frame = query["name"], int(query["frame"])
            steps, events, marks, notes = map(int, query["have"].split(","))
        except (KeyError, ValueError) as error:
            raise InputError("this call needs name, frame, and have: four counts") from error
        feed = await self._feed(name)
        await feed.wait_past(frame)
        return as_json(
            feed.reading.since((steps, events, marks, notes))
            | {
                "frame": feed.number,
                "growing": feed.growing,
                "playing": feed.playing,
                "snapshot": feed.snapshot,
                "seen": None if query.get("seen") == repr(feed.seen_at) else feed.seen,
                "seen_key": repr(feed.seen_at),
                "said": self._speech.of(self._stage.game_id(name)) if self._stage else None,
            }
        )

    async def step(self, name: str, place: Count) -> Response:
        reading = (await self._feed(name)).reading
        return as_json(await asyncio.to_thread(reading.step, place))

    async def picture(self, name: str, tic: Count, exact: bool = False) -> Response:
        """An `exact` one shows even a glance."""
        inputs = await asyncio.to_thread((await self._feed(name)).reading.inputs, tic)
        shown = tic if exact else steady_tic(inputs, tic)
        jpeg = await asyncio.to_thread(self._pictures.jpeg, inputs, shown)
        return Response(jpeg, media_type="image/jpeg")

    async def _feed(self, name: str) -> Feed:
        """Only the event loop touches `_feeds`."""
        if name not in self._feeds:
            feed = Feed(Reading(self._shelf, name), self._shelf, self._stage, self._frames)
            await asyncio.to_thread(feed.read)
            self._feeds.setdefault(name, feed)
        self._feeds.move_to_end(name)
        if len(self._feeds) > KEPT_RUNS:
            self._feeds.popitem(last=False)
        return self._feeds[name]

    def _open(self, feed: Feed) -> Response:
        reading, summary = feed.reading, None
        with suppress(ValueError, RecursionError):
            summary = msgspec.json.decode(self._shelf.read(reading.name, SUMMARY_FILE), type=dict)
        return as_json(
            reading.since()
            | {
                "header": reading.header,
                "first": reading.step(0),
                "summary": summary,
                "chart": _chart(reading),
                "growing": feed.growing,
                "playing": feed.playing,
            }
        )


def _chart(reading: Reading) -> Chart | None:
    """Without its WAD a game still has its path, and the picture's place says what is missing."""
    with suppress(InputError):
        if reading.header and reading.is_game:
            return chart_of(settings_of(reading.header))
    return None
