"""Table 4 on this machine's cores, then on two workers of which one is killed half-way."""

import json
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from support.commands import SWITCH
from support.redis_server import RedisServer
from support.waiting import eventually

EXPERIMENT = Path(__file__).parents[1] / "experiments" / "table4.toml"
WALL_CLOCK_FIGURES = ("wall_seconds", "step_ms")


def games(folder: Path) -> dict[Path, tuple[dict[str, object], bytes]]:
    """Each game's figures and buttons."""
    found = {}
    for path in folder.glob("*/*/result.json"):
        summary = json.loads(path.read_text())["summary"]
        figures = {key: value for key, value in summary.items() if key not in WALL_CLOCK_FIGURES}
        found[path.relative_to(folder)] = figures, path.with_name("inputs.jsonl").read_bytes()
    return found


def play_here(folder: Path) -> None:
    started = time.perf_counter()
    subprocess.run([*SWITCH, "experiment", EXPERIMENT, "--out", folder], check=True)
    seconds = time.perf_counter() - started
    played = sum(
        json.loads(path.read_text())["game_seconds"] for path in folder.rglob("summary.json")
    )
    print(f"here: {played / 60:.1f} game minutes in {seconds:.0f} s ({played / seconds:.0f}x)")


def play_on_workers(folder: Path, count: int) -> None:
    with ExitStack() as stack:
        redis = RedisServer()
        stack.callback(redis.stop)

        def start(*arguments: object) -> subprocess.Popen[bytes]:
            line = [*SWITCH, "experiment", "--redis", redis.url, *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(line, stdout=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        started = time.perf_counter()
        doomed, _ = (start("--work", "--workers", 1) for _ in range(2))
        experiment = start(EXPERIMENT, "--out", folder)
        eventually(lambda: 2 * len(list(folder.glob("*/*/result.json"))) >= count, 900, 1.0)
        doomed.kill()
        status = experiment.wait(900)
        print(f"two workers, one killed: status {status} in {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        play_here(Path(scratch, "here"))
        here = games(Path(scratch, "here"))
        play_on_workers(Path(scratch, "shared"), len(here))
        shared = games(Path(scratch, "shared"))
    same = sum(shared.get(name) == game for name, game in here.items())
    print(f"{same} of {len(here)} games have the same figures and the same buttons")
    raise SystemExit(same != len(here))
