// The playhead of one or two runs: play, pause, step, scrub, and back to live.

import { el, say } from "./dom.js";
import { moment } from "./figures.js";
import { timeline } from "./panels/timeline.js";
import { TICS_PER_SECOND } from "./run.js";

const SPEEDS = [1, 2, 4, 8, 0.25];

/** `show(time, live)` draws the page; `live` says that the playhead rides on the newest frame. */
export function transport(runs, signal, show, startAt) {
  const [first] = runs;
  const length = () => Math.max(...runs.map((run) => run.length));
  const anyLive = () => runs.some((run) => run.live);
  let live = startAt === undefined && runs.length === 1 && first.live;
  let [time, playing, speed, played] = [startAt ?? first.steps[0]?.time ?? 0, false, SPEEDS[0], 0];

  const moving = () => playing || (live && !first.ended);

  const button = (name, ariaLabel, onclick, text) =>
    el(`button.${name}`, { ariaLabel, title: ariaLabel, onclick }, text);
  const toggler = button("toggle", "Play or pause (space)", toggle);
  const pace = button("pace", "Speed", () => {
    speed = SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length];
    draw();
  });
  const toLive = button("to-live", "Back to the live game", () => go(length(), true), "Live");
  const position = el("output.position");
  const scrubber = el("input.scrubber", {
    type: "range",
    step: "any",
    ariaLabel: "Time",
    oninput: () => seek(scrubber.valueAsNumber),
  });
  const lanes = runs.map((run) => timeline(run, runs.length > 1));
  const playhead = el("div.playhead");
  const element = el(
    "section.transport",
    el(
      "div.controls",
      button("back", "Step before (left arrow)", () => hop(-1)),
      toggler,
      button("forth", "Next step (right arrow)", () => hop(1)),
      pace,
      toLive,
      position,
    ),
    el(
      "div.lanes",
      lanes.map((each) => each.element),
      el("div.track", playhead, scrubber),
    ),
  );

  function draw() {
    const end = length();
    time = live ? end : Math.max(0, Math.min(time, end));
    toggler.classList.toggle("playing", moving());
    toLive.classList.toggle("on", live);
    toLive.hidden = runs.length > 1 || !anyLive();
    say(pace, `${speed}×`);
    say(position, `${moment(first, time)} / ${moment(first, end)}`);
    Object.assign(scrubber, { max: end, value: time });
    playhead.style.left = `${(time / (end || 1)) * 100}%`;
    for (const each of lanes) each.show(end);
    show(time, live);
  }

  function go(to, riding) {
    [time, live, playing] = [to, riding, false];
    draw();
  }

  const seek = (to) => go(to, false);

  function hop(by) {
    const step = first.steps[first.stepPlaceAt(time) + by];
    seek(step?.time ?? (by > 0 ? length() : 0));
  }

  function toggle() {
    if (moving()) return seek(time);
    if (time >= length() - 1 / TICS_PER_SECOND && !anyLive()) time = 0;
    [playing, live, played] = [true, false, performance.now()];
    draw();
  }

  function advance(now) {
    if (signal.aborted) return;
    requestAnimationFrame(advance);
    if (!playing || now - played < 1000 / TICS_PER_SECOND) return;
    time += ((now - played) / 1000) * speed;
    played = now;
    if (time >= length()) go(time, runs.length === 1 && first.live);
    else draw();
  }

  function onKey(event) {
    const act = { " ": toggle, ArrowLeft: () => hop(-1), ArrowRight: () => hop(1) }[event.key];
    const taken = event.target !== scrubber && event.target.matches("input, select, summary");
    if (!act || taken || event.altKey || event.metaKey) return;
    if (event.key === " " && event.target.matches("button")) return;
    event.preventDefault();
    act();
  }

  addEventListener("keydown", onKey, { signal });
  requestAnimationFrame(advance);
  for (const run of runs) run.follow(signal, draw);
  draw();
  return { element, seek };
}
