"""An experiment map by map: how each variant fared there, and how many maps it finished."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from switch_lab.experiment.design import Design
from switch_lab.experiment.results import Result
from switch_lab.tables import MISSING, Table


def maps_finished(design: Design, variant: str, results: Sequence[Result]) -> str:
    """On most of the variant's seeds, so a game that crashed or is yet to be played is no exit."""
    seeds = Counter(trial.settings.map for trial in design.trials if trial.variant == variant)
    exits = Counter(result.trial.settings.map for result in results if result.exited)
    finished = sum(2 * exits[name] > count for name, count in seeds.items())
    return f"{finished}/{len(seeds)}" if len(seeds) > 1 else MISSING


def by_map(design: Design, variants: dict[str, list[Result]]) -> Table:
    maps: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for variant, results in variants.items():
        for result in results:
            maps[result.trial.settings.map][variant].append(result)
    rows = [[name, *(_cell(maps[name][each]) for each in variants)] for name in sorted(maps)]
    totals = [maps_finished(design, *variant) for variant in variants.items()]
    return Table(
        "Map by map",
        ["map", *variants],
        [*rows, ["finished", *totals]] if len(maps) > 1 else [],
        "Exits of games, and the exits' mean time. Then what stopped the route to the exit in the "
        "other games (x2: in two of them), with those games' deaths in all. A map is finished if "
        "most of the variant's seeds reach its exit.",
    )


def _cell(results: Sequence[Result]) -> str:
    games = [result.summary for result in results if not result.crash]
    times = [game.game_seconds for game in games if game.exited]
    lost = [game for game in games if not game.exited]
    parts = []
    if games:
        parts.append(f"{len(times)}/{len(games)}" + (f" in {fmean(times):.0f} s" if times else ""))
    for cause, count in Counter(game.cause for game in lost).most_common():
        deaths = sum(game.deaths for game in lost if game.cause == cause)
        toll = f", {deaths} death{'s' * (deaths > 1)}" if deaths else ""
        parts.append(_counted(cause, count) + toll)
    if crashes := len(results) - len(games):
        parts.append(_counted("crashed", crashes))
    return "; ".join(parts) or MISSING


def _counted(cause: str, games: int) -> str:
    return f"{cause} x{games}" if games > 1 else cause
