// Two runs side by side, on one playhead.

import { el, fill, onChange } from "../dom.js";
import { badge, conditions, figures, moment, runLink, title } from "../figures.js";
import { map } from "../panels/map.js";
import { controlSwitch, picture } from "../panels/picture.js";
import { actor, stepFetcher } from "../panels/step.js";
import { thinker } from "../panels/thinker.js";
import { transport } from "../transport.js";

export default function comparePage({ data: runs, signal }) {
  const sides = runs.map((run, place) => side(run, runs[1 - place]));
  const draw = (time) => sides.forEach((each) => each.show(time));
  const time = parting(...runs);
  const playhead = transport(runs, signal, draw, time);
  return el(
    "div.compare-page",
    el(
      "header.heading",
      el("div.names", el("h1", "Compare")),
      time === undefined
        ? el("p.parting", "Every step of these runs applies the same command at the same time.")
        : el(
            "button.parting",
            { onclick: () => playhead.seek(time) },
            `They first differ at ${moment(runs[0], time)}`,
          ),
    ),
    el("div.sides-by-side", sides.map((each) => each.element)),
    playhead.element,
  );
}

function parting(one, other) {
  for (let place = 0; place < Math.max(one.steps.length, other.steps.length); place += 1) {
    const [a, b] = [one.steps[place], other.steps[place]];
    if (a?.time !== b?.time || a?.applied !== b?.applied) {
      return Math.min(a?.time ?? Infinity, b?.time ?? Infinity);
    }
  }
  return undefined;
}

function side(run, other) {
  const [options, numbers] = [actor(), el("dl.figures")];
  const cards = [...(run.isGame ? [picture(run), map(run)] : [controlSwitch(run)]), thinker(run)];
  const panels = [...cards, stepFetcher(run, [options])];
  const drawNumbers = onChange(() => {
    const theirs = figures(other);
    const pairs = Object.entries(figures(run)).map(([name, value]) =>
      el(value === theirs[name] ? "div" : "div.differs", el("dt", name), el("dd", `${value}`)),
    );
    fill(numbers, pairs);
  });
  const names = el(
    "header.names",
    el("h1", el("a", { href: runLink(run.name) }, run.name), badge(run.reason)),
    el("p", `${title(run)} · ${conditions(run)}`),
    numbers,
  );
  return {
    element: el("article.side", names, [...cards, options].map((each) => each.element)),
    show(time) {
      drawNumbers(run.version, other.version);
      for (const panel of panels) panel.show(Math.min(time, run.length), false);
    },
  };
}
