// Each trigger, as a gauge towards the threshold at which it opens the gate.

import { bar, card, el, fill, say } from "../dom.js";
import { percent, spaced } from "../words.js";

const MEANINGS = new Map([
  ["unsure", "The actor's confidence stays below its threshold"],
  ["stuck", "The player has not moved, with no threat about"],
  ["blocked", "Commands come back blocked or unavailable"],
  ["loop", "The actor keeps choosing the same thing"],
  ["novelty", "No new place has been reached"],
  ["route_cut", "Acting alone does not open the route to the exit"],
  ["stall", "The domain's own measure of progress does not rise"],
]);

export function gate(run) {
  const list = el("ul.gauges");
  const { element, note } = card("gate", "Gate", list);
  return {
    element,
    put: (_step, gauges) => fill(list, Object.entries(gauges ?? {}).map(gauge)),
    show(time) {
      const thinking = run.thinkingAt(time);
      const open = thinking && !thinking.closer;
      element.classList.toggle("open", Boolean(open));
      say(note, open ? "open" : run.planAt(time) ? "a plan is in force" : "watching");
    },
  };
}

function gauge([trigger, level]) {
  return el(
    level >= 1 ? "li.fired" : "li",
    { title: MEANINGS.get(trigger) ?? "" },
    el("span", spaced(trigger)),
    bar(level),
    el("b", percent(Math.min(level, 1))),
  );
}
