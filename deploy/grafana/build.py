"""Builds dashboards/*.json with Grafana's own schema library: `make dashboards`."""

import json
from pathlib import Path
from typing import TypeVar

from grafana_foundation_sdk.builders import common, dashboard, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as enums
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

FOLDER = Path(__file__).with_name("dashboards")
SOURCE = enums.DataSourceRef(type_val="prometheus", uid="switch-prometheus")
# A game has few thoughts, so their averages need a long window.
WINDOW = "15m"
MODEL = '{model=~"$model"}'
CHOSEN = '{model=~"$model", trigger=~"$trigger"}'
THOUGHTS = f"switch_thought_seconds_count{CHOSEN}"
THOUGHT_BUCKETS = f"switch_thought_seconds_bucket{CHOSEN}"

P = TypeVar("P", timeseries.Panel, stat.Panel, heatmap.Panel)
Panel = timeseries.Panel | stat.Panel | heatmap.Panel


def before(series: str, window: str) -> str:
    """The last value before `window`, also across a gap in the scrapes."""
    return f"last_over_time({series}[1h] offset {window})"


def grown(counter: str, window: str) -> str:
    """`increase`, with the event that a new series was born with, which `increase` misses."""
    lowest = f"min_over_time({counter}[{window}])"
    born = f"{lowest} unless {before(counter, window)}"
    return f"((increase({counter}[{window}]) or 0 * {lowest}) + ({born} or 0 * {lowest}))"


def counted(counter: str) -> str:
    """The events since the previous point, each exactly once; `increase` would extrapolate."""
    return f"({counter} - {before(counter, '$__interval')} >= 0 or {counter} + 0)"


def summed(counter: str, by: str, window: str) -> str:
    return f"sum by ({by}) {grown(counter, window)}"


def total(counter: str, by: str = "") -> str:
    return f"round({summed(counter, by, '$__range')})"


def mean(histogram: str, by: str, labels: str = "", window: str = WINDOW) -> str:
    seconds, count = (
        summed(f"{histogram}_{part}{labels}", by, window) for part in ("sum", "count")
    )
    return f"{seconds} / ({count} > 0)"


def percentiles(buckets: str, by: str, window: str, *ranks: int) -> dict[str, str]:
    grouped = summed(buckets, f"le, {by}", window)
    legend = f" {{{{{by}}}}}" if by else ""
    return {f"p{rank}{legend}": f"histogram_quantile({rank / 100}, {grouped})" for rank in ranks}


def rate(counter: str, by: str, window: str = "$__rate_interval") -> str:
    return f"sum by ({by}) (rate({counter}[{window}]))"


def described(panel: P, title: str, unit: str, text: str, queries: dict[str, str]) -> P:
    panel.title(title).description(text).unit(unit).datasource(SOURCE).interval("2s")
    for number, (legend, expression) in enumerate(queries.items()):
        query = prometheus.Dataquery().ref_id(chr(ord("A") + number)).datasource(SOURCE)
        query.expr(expression).legend_format(legend)
        if isinstance(panel, heatmap.Panel):
            query.format(PromQueryFormat.HEATMAP)
        panel.with_target(query.instant() if isinstance(panel, stat.Panel) else query.range())
    return panel


def lines(title: str, unit: str, queries: dict[str, str], text: str = "") -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True)
    legend.display_mode(enums.LegendDisplayMode.LIST).placement(enums.LegendPlacement.BOTTOM)
    panel = timeseries.Panel().span(12).height(8).min(0).legend(legend)
    return described(panel, title, unit, text, queries)


def number(title: str, unit: str, queries: dict[str, str], text: str = "") -> stat.Panel:
    last = common.ReduceDataOptions().calcs(["lastNotNull"])
    panel = stat.Panel().span(12).height(4).reduce_options(last)
    panel.color_mode(enums.BigValueColorMode.NONE).graph_mode(enums.BigValueGraphMode.NONE)
    return described(
        panel.text_mode(enums.BigValueTextMode.VALUE_AND_NAME), title, unit, text, queries
    )


def heat(title: str, unit: str, buckets: str) -> heatmap.Panel:
    panel = heatmap.Panel().span(12).height(8).calculate(False).max_data_points(60)
    panel.y_axis(heatmap.YAxisConfig().unit(unit))
    return described(panel, title, "none", "", {"{{le}}": f"sum by (le) {counted(buckets)}"})


def variable(label: str) -> dashboard.QueryVariable:
    chooser = dashboard.QueryVariable(label).datasource(SOURCE).multi(True)
    chooser.query(f"label_values(switch_thought_seconds_count, {label})")
    chooser.current(models.VariableOption(text="All", value="$__all"))
    chooser.refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
    return chooser.include_all(True).all_value(".*")


def board(name: str, title: str, *panels: Panel) -> dashboard.Dashboard:
    # A model that answers now, but did not a moment ago, in a service that was there before.
    swapped = "switch_model_info unless last_over_time(switch_model_info[10s] offset 10s)"
    swapped = f"({swapped}) and on (instance) {before('switch_model_info', '10s')}"
    swaps = dashboard.AnnotationQuery().name("Swaps").datasource(SOURCE).enable(True)
    swaps.icon_color("orange").expr(swapped).step("10s").title_format("{{role}}: {{model}}")
    others = dashboard.DashboardLink("System Switch").type(models.DashboardLinkType.DASHBOARDS)
    # The library's default tucks both away in a menu.
    swaps.build().placement = others.build().placement = None
    built = dashboard.Dashboard(title).uid(f"switch-{name}").tags(["system-switch"])
    built.time("now-30m", "now").refresh("5s").tooltip(models.DashboardCursorSync.CROSSHAIR)
    built.annotation(swaps).link(others.tags(["system-switch"]).keep_time(True))
    for index, panel in enumerate(panels, 1):
        built.with_panel(panel.id(index))
    return built


def thoughts() -> dashboard.Dashboard:
    new = f"{THOUGHTS} > 0 unless {THOUGHTS} == {before(THOUGHTS, '$__interval')}"
    singles = lines(
        "Single thoughts",
        "s",
        {"{{model}}, {{trigger}}, {{outcome}}": f"switch_thought_last_seconds and ({new})"},
        "From the gate's opening to each thought, or to its cancellation or failure.",
    )
    singles.span(24).draw_style(enums.GraphDrawStyle.POINTS).point_size(8)
    tokens = summed(f"switch_thinker_tokens_total{MODEL}", "model, phase", WINDOW)
    phase_time = summed(f"switch_thinker_phase_seconds_sum{MODEL}", "model, phase", WINDOW)
    fallbacks = counted("switch_thinker_fallbacks_total")
    panels = (
        singles,
        number("Thoughts", "none", {"{{model}}, {{outcome}}": total(THOUGHTS, "model, outcome")}),
        number(
            "Mean latency",
            "s",
            {"{{model}}": mean("switch_thought_seconds", "model", CHOSEN, "$__range")},
        ),
        lines("Latency by model", "s", percentiles(THOUGHT_BUCKETS, "model", WINDOW, 50, 90, 99)),
        lines("Latency by trigger", "s", percentiles(THOUGHT_BUCKETS, "trigger", WINDOW, 50, 90)),
        heat("Latency", "s", THOUGHT_BUCKETS),
        lines(
            "Where a thought's time goes",
            "s",
            {
                "{{model}}: {{phase}}": mean("switch_thinker_phase_seconds", "model, phase", MODEL),
                "the gate's queue": mean("switch_gate_queue_seconds", ""),
            },
            f"Means over {WINDOW}: queue, prompt, reasoning and answer.",
        ),
        lines(
            "Plan age",
            "s",
            percentiles("switch_plan_age_seconds_bucket", "", WINDOW, 50, 90),
            "How old a plan's scene was when the plan came into force.",
        ),
        lines(
            "Busy share",
            "percentunit",
            {"{{instance}}": rate("switch_thinker_busy_seconds_total", "instance", "1m")},
        ),
        lines(
            "Tokens a second",
            "none",
            {"{{model}}: {{phase}}": f"{tokens} / ({phase_time} > 0)"},
        ),
        lines(
            "Fallbacks",
            "none",
            {
                "{{model}}: {{kind}}": f"sum by (model, kind) {fallbacks}",
                "a built-in stands in for the {{role}}": "max by (role) (switch_model_fallback)",
            },
        ),
    )
    built = board("thoughts", "Thought latency", *panels)
    return built.with_variable(variable("model")).with_variable(variable("trigger"))


def play() -> dashboard.Dashboard:
    late, tics = (rate(f"switch_game_{name}_total", "", "1m") for name in ("late_tics", "tics"))
    return board(
        "play",
        "Actor, gate and game",
        lines(
            "Actor latency",
            "s",
            percentiles("switch_actor_latency_seconds_bucket", "model", "1m", 50, 99),
        ),
        heat("Actor confidence", "none", "switch_actor_confidence_bucket"),
        number(
            "Gate openings", "none", {"{{trigger}}": total("switch_gate_openings_total", "trigger")}
        ),
        number(
            "Plan endings",
            "none",
            {"{{reason}}": total("switch_gate_plan_endings_total", "reason")},
        ),
        number(
            "Games",
            "none",
            {
                "exits": total("switch_game_exits_total"),
                "deaths": total("switch_game_deaths_total"),
                "games": total("switch_game_games_total"),
            },
        ),
        number(
            "Faults in games", "none", {"{{service}}": total("switch_game_faults_total", "service")}
        ),
        lines("Late tics", "percentunit", {"late": f"{late} / {tics}"}),
        lines(
            "A step, as the game sees it",
            "s",
            percentiles("switch_game_step_seconds_bucket", "", "1m", 50, 99),
        ),
    )


def hosts() -> dashboard.Dashboard:
    each = "{{job}} {{instance}}"
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    card = "{{instance}} {{card}} {{name}}"
    return board(
        "hosts",
        "Hosts",
        lines("Health", "bool_yes_no", {each: "switch_healthy or 0 * up"}),
        lines(
            "Video memory",
            "bytes",
            {card: "switch_card_memory_used_bytes", f"{card}, in all": "switch_card_memory_bytes"},
        ),
        number("Models", "bool_yes_no", {"{{role}} {{instance}}: {{model}}": "switch_model_info"}),
        number(
            "Alerts",
            "none",
            {"{{alertname}}": f"{firing} or on () vector(0)"},
        ),
        lines("Memory", "bytes", {each: "process_resident_memory_bytes"}),
        lines(
            "Processor", "percentunit", {each: rate("process_cpu_seconds_total", "job, instance")}
        ),
        lines("Stored runs", "bytes", {"{{instance}}": "switch_game_runs_bytes"}),
    )


def files() -> dict[Path, str]:
    built = {FOLDER / f"{make.__name__}.json": make().build() for make in (thoughts, play, hosts)}
    return {
        path: json.dumps(board, cls=JSONEncoder, indent=1, sort_keys=True) + "\n"
        for path, board in built.items()
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
