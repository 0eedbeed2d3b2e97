// A run along its time: who was in control, health, thoughts and plans, and what went wrong.

import { colour, el, onChange, surface } from "../dom.js";
import { isFault } from "../run.js";

const GAP_PX = 3;
const FULL_HEALTH = 100;

// Each lane draws with `span(from, to, colour, height = 1)`, and may use the canvas itself.
const LANES = {
  control(run, span) {
    let [from, source] = [0, "nobody"];
    for (const step of [...run.steps, { time: run.length + !run.isGame }]) {
      if (step.source === source) continue;
      span(from, step.time, source);
      [from, source] = [step.time, step.source];
    }
  },
  health(run, span, perPixel) {
    let from = 0;
    for (const { time, health } of run.marks) {
      if (time - from < perPixel * 2) continue;
      span(from, time, "health", Math.max(0, Math.min(1, health / FULL_HEALTH)));
      from = time;
    }
  },
  confidence(run, span) {
    for (const { time, confidence } of run.steps) span(time, time + 1, "health", confidence ?? 0);
  },
  thoughts(run, span) {
    for (const plan of run.plans) span(plan.time, plan.end?.time ?? run.length, "plan-dim", 0.5);
    for (const { time, closer } of run.openings) {
      span(time, closer?.time ?? run.length, "plan");
      span(time, time, "gate");
    }
  },
  trouble(run, span) {
    for (const event of run.events) {
      if (event.kind === "swap") span(event.time, event.time, "text");
      if (isFault(event)) span(event.time, event.time, "warn", 0.7);
    }
    for (const { time } of run.deaths) span(time, time, "bad");
  },
};
const LABELS = { thoughts: "triggers, plans", trouble: "deaths, faults" };

export function timeline(run, brief) {
  const names = ["control", run.isGame ? "health" : "confidence", "thoughts", "trouble"].filter(
    (name) => !brief || name === "control" || name === "trouble",
  );
  let length = 0;
  const { canvas, repaint } = surface((context, width, height) => {
    const [pitch, scale] = [(height + GAP_PX) / names.length, width / (length || 1)];
    names.forEach((name, row) => {
      const [bottom, tall] = [(row + 1) * pitch - GAP_PX, pitch - GAP_PX];
      const span = (from, to, tone, share = 1) => {
        const [left, right] = [from, to].map((time) => Math.round(time * scale));
        context.fillStyle = colour(tone);
        context.fillRect(left, bottom, Math.max(right - left, from === to ? 3 : 1), -tall * share);
      };
      span(0, length, "lane");
      LANES[name](run, span, 1 / scale);
    });
  });
  const legend = el("div.legend", names.map((name) => el("span", LABELS[name] ?? name)));
  const redraw = onChange(repaint);
  return {
    element: el(`div.timeline.rows-${names.length}`, legend, canvas),
    show(end) {
      length = end;
      redraw(run.version, Math.round(end * 4));
    },
  };
}
