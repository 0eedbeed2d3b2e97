"""Memory of every service and of Redis over hours of game time, through `up` on the fast clock.

The baseline is each one's memory after the first tenth, when caches and streams have filled.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from tempfile import TemporaryDirectory

import httpx
import typer
from redis import Redis

from switch_doom.game.settings import Clock, GameSettings
from switch_doom.remote import RemoteGames
from system_switch.serving.settings import HTTP_OFFSET, LOOPBACK, PORTS, Network

# Away from the ports of a stack that is running.
SHIFT = 11_300
GAME_S = 300
FLAT = 1.05


@contextmanager
def services(actor: str, thinker: str) -> Iterator[RemoteGames]:
    port = PORTS["game"] + SHIFT
    flags = (f"--port={port}", f"--actor={actor}", f"--thinker={thinker}")
    command = [sys.executable, "-m", "switch_cli", "up", *flags]
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as up,
    ):
        try:
            if not any(line.startswith("Ready") for line in up.stdout or ()):
                raise SystemExit("the services did not start")
            with closing(RemoteGames(f"{LOOPBACK}:{port}", Network.load())) as games:
                yield games
        finally:
            up.terminate()


def megabytes() -> dict[str, float]:
    """Resident memory, without the engines, which end with each game."""
    found = {}
    for name in ("game", "actor", "thinker", "gate", "console"):
        port = PORTS[name] + SHIFT + HTTP_OFFSET * (name != "console")
        page = httpx.get(f"http://{LOOPBACK}:{port}/metrics", trust_env=False, timeout=60).text
        [resident] = re.findall(r"^process_resident_memory_bytes (\S+)", page, re.MULTILINE)
        found[name] = float(resident) / 1e6
    with Redis(LOOPBACK, PORTS["redis"] + SHIFT) as redis:
        return found | {"redis": redis.info("memory")["used_memory_rss"] / 1e6}


def main(hours: float = 10, actor: str = "always:wait", thinker: str = "rule") -> None:
    """The defaults are the cheapest game that has steps, thoughts and plans."""
    totals = dict.fromkeys(("game_seconds", "steps", "thoughts", "faults"), 0.0)
    samples: list[dict[str, float]] = []
    with services(actor, thinker) as games:
        started = time.monotonic()
        for seed in count():
            settings = GameSettings(seed=seed, monsters=False, seconds=GAME_S, clock=Clock.FAST)
            game = games.start(settings)
            for _ in games.read(game, "inputs.jsonl", follow=True):
                pass
            summary = json.loads(b"".join(games.read(game, "summary.json")))
            totals = {name: total + summary[name] for name, total in totals.items()}
            if totals["game_seconds"] >= (len(samples) + 1) * hours * 360:
                samples.append(megabytes())
                row = "  ".join(f"{name} {size:5.1f}" for name, size in samples[-1].items())
                print(f"{totals['game_seconds'] / 3600:5.1f} h  {row} MB", flush=True)
            if len(samples) == 10:
                break
    counts = ", ".join(f"{total:,.0f} {name}" for name, total in totals.items())
    print(f"{seed + 1} games in {time.monotonic() - started:,.0f} s: {counts}")
    growth = {name: samples[-1][name] / size for name, size in samples[0].items()}
    for name, ratio in growth.items():
        print(f"{name:8} {ratio:.3f} times its baseline: {'flat' if ratio <= FLAT else 'GROWS'}")
    raise typer.Exit(int(max(growth.values()) > FLAT))


if __name__ == "__main__":
    typer.run(main)
