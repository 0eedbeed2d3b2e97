"""What watching costs a game, and how soon a run and a list of runs open.

    python benchmarks/console.py [viewers | opening] [SECONDS] [BROWSERS]

viewers: a real-time game, with no viewer and then with ten, in one process (`play`) and through the
services (`up`). One viewer is stalled: it asks and never reads. BROWSERS of the others are pages
in Chromium, and the rest make the page's calls and decode each frame.

opening: from typing the address to the drawn page, in Chromium, with nothing cached by the console.
The baseline is only reading the same files with Python's `json`.
"""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from base64 import b64decode
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode, urlsplit

from PIL import Image
from playwright.sync_api import Browser

from support.browser import DESKTOP, chromium
from support.commands import SWITCH
from support.recordings import record
from support.services import up
from switch_game.runs import fresh_name

VIEWERS, RUNS, TRIES = 10, 1000, 5
# Viewers are counted from this long after they come, until this long before the game's end.
MARGIN_S = 4
LISTS = ("steps", "events", "marks", "notes")
COUNT_FRAMES = """() => {
    const image = document.querySelector(".picture img");
    window.drawn = [];
    image.addEventListener("load", () => drawn.push(Date.now() / 1000));
}"""
# The time since navigation began, at the first frame that is drawn with the element in it.
WHEN_DRAWN = """selector => new Promise(done => {
    const look = () => document.querySelector(selector)
        ? requestAnimationFrame(() => done(performance.now() / 1000))
        : requestAnimationFrame(look);
    look();
})"""


def get(connection: HTTPConnection, call: str, **query: object) -> Any:
    connection.request("GET", f"/api/{call}?{urlencode(query)}")
    return json.load(connection.getresponse())


def watch(address: str, name: str, until: float) -> list[float]:
    """When each new frame came."""
    connection, times, shown = HTTPConnection(address), [], None
    data = get(connection, "run", name=name) | {"frame": -1, "seen_key": ""}
    have = [0] * len(LISTS)
    while time.time() < until:
        have = [count + len(data[each]) for count, each in zip(have, LISTS, strict=True)]
        cursor = {
            "have": ",".join(map(str, have)),
            "frame": data["frame"],
            "seen": data["seen_key"],
        }
        data = get(connection, "live", name=name, **cursor)
        if (snapshot := data["snapshot"]) and snapshot["time"] != shown:
            Image.open(io.BytesIO(b64decode(snapshot["frame_jpeg"]))).load()
            shown = snapshot["time"]
            times.append(time.time())
    return times


def stall(address: str, name: str) -> socket.socket:
    """Asks for more than any buffer holds, and reads none of it."""
    host, port = address.split(":")
    viewer = socket.socket()
    viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    viewer.connect((host, int(port)))
    query = urlencode({"name": name, "frame": -1, "have": "0,0,0,0"})
    viewer.sendall(f"GET /api/live?{query} HTTP/1.1\r\nHost: {address}\r\n\r\n".encode() * 400)
    return viewer


def audience(url: str, name: str, seconds: float, browser: Browser, pages: int) -> str:
    address, now = urlsplit(url).netloc, time.time()
    first, last = now + MARGIN_S, now + seconds - MARGIN_S
    with ThreadPoolExecutor(VIEWERS) as pool, stall(address, name), ExitStack() as stack:
        callers = [pool.submit(watch, address, name, last) for _ in range(VIEWERS - 1 - pages)]
        opened = [stack.enter_context(browser.new_page(viewport=DESKTOP)) for _ in range(pages)]
        for page in opened:
            page.goto(f"{url}/#/run?{urlencode({'name': name})}")
            page.wait_for_selector(".picture img")
            page.evaluate(COUNT_FRAMES)
        first = max(first, time.time())
        time.sleep(last - time.time())
        groups = {
            "Chromium": [page.evaluate("drawn") for page in opened],
            "callers": [caller.result() for caller in callers],
        }
    rates = {
        group: min(sum(first <= each <= last for each in times) for times in viewers)
        / (last - first)
        for group, viewers in groups.items()
        if viewers
    }
    return ", ".join(
        f"{len(groups[g])} {g} at {rate:.1f} frames/s or more" for g, rate in rates.items()
    )


def viewers(folder: Path, seconds: float, pages: int) -> None:
    with chromium() as browser:
        for served in (False, True):
            with ExitStack() as stack:
                services = stack.enter_context(up(folder)) if served else None
                for watched in (False, True):
                    out = folder / f"game-{served}-{watched}"
                    command = [
                        *SWITCH,
                        "play",
                        "--map=MAP02",
                        f"--seconds={seconds}",
                        f"--out={out}",
                    ]
                    command += [f"--on={services.address}"] if services else []
                    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as play:
                        assert play.stdout
                        title, url = play.stdout.readline(), play.stdout.readline().split()[-1]
                        name = title.split(",")[0] if services else out.name
                        url = f"http://127.0.0.1:{services.port + 4}" if services else url
                        seen = (
                            audience(url, name, seconds, browser, pages) if watched else "no viewer"
                        )
                        play.communicate()
                    summary = json.loads((out / "summary.json").read_text())
                    late, tics = summary["late_tics"], summary["tics"]
                    way = "up" if served else "play"
                    print(
                        f"{way:4}  {late} of {tics} tics late ({late / tics:.2%}): {seen}",
                        flush=True,
                    )


@contextmanager
def view(folder: Path) -> Iterator[str]:
    command = [*SWITCH, "view", str(folder), "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def time_page(browser: Browser, url: str, *selectors: str) -> list[list[float]]:
    """For each selector, the time of each try."""
    tries = []
    for _ in range(TRIES):
        with browser.new_page(viewport=DESKTOP) as page:
            page.goto(url, wait_until="commit")
            tries.append([page.evaluate(WHEN_DRAWN, selector) for selector in selectors])
    return [list(times) for times in zip(*tries, strict=True)]


def opening(folder: Path) -> None:
    runs = folder / "runs/served"
    long = record(runs / fresh_name("MAP02", 0), "random", "rule", skill=3, seconds=900)
    short = record(folder / "short", seconds=5)
    assert json.loads((long / "summary.json").read_text())["game_seconds"] == 900
    for seed in range(1, RUNS):
        shutil.copytree(short, runs / fresh_name("MAP02", seed), copy_function=os.link)

    def read_run() -> object:
        files = ("trace.jsonl", "track.jsonl")
        return [
            json.loads(line) for name in files for line in (long / name).read_bytes().splitlines()
        ]

    def read_list() -> object:
        return [json.loads(path.read_bytes()) for path in runs.glob("*/summary.json")]

    baselines = {work: median(timed(work) for _ in range(TRIES)) for work in (read_run, read_list)}
    print(f"The run's trace has {(long / 'trace.jsonl').stat().st_size / 1e6:.1f} MB.")
    with chromium() as browser, view(runs) as local, up(folder) as services:
        for way, url in (("view", local), ("up", f"http://127.0.0.1:{services.port + 4}")):
            link = f"{url}/#/run?name={long.name}"
            [listed] = time_page(browser, f"{url}/#/runs", "td.name")
            drawn, pictured = time_page(browser, link, ".options .chosen", ".picture img[data-tic]")
            for what, times, baseline in (
                (f"a list of {RUNS} runs", listed, baselines[read_list]),
                ("a 900 s run", drawn, baselines[read_run]),
                ("and its first picture", pictured, baselines[read_run]),
            ):
                print(
                    f"{way:4}  {what:22} median {median(times):.2f} s, worst {max(times):.2f} s; "
                    f"json alone {baseline:.2f} s ({median(times) / baseline:.1f} times)"
                )


def main(part: str = "", seconds: str = "30", browsers: str = "1") -> None:
    with TemporaryDirectory() as scratch:
        if part in ("", "viewers"):
            viewers(Path(scratch), float(seconds), int(browsers))
        if part in ("", "opening"):
            opening(Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
