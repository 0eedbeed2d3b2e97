// The game's picture, under the switch that shows who is in control.

import { get, newest } from "../api.js";
import { el, onChange, say } from "../dom.js";
import { TICS_PER_SECOND } from "../run.js";

/** An image that shows a live JPEG, or any time of the run as drawn from its buttons. */
export function frame(run, alt, { exact = false } = {}) {
  const image = el("img", { alt, hidden: true });
  const problem = el("p.problem");
  let streaming = false;

  function put(source) {
    if (image.src.startsWith("blob:")) URL.revokeObjectURL(image.src);
    Object.assign(image, { src: source, hidden: false });
    say(problem, "");
  }

  const load = newest(async (tic) => {
    if (tic === null) return;
    try {
      const blob = await (await get("picture", { name: run.name, tic, exact })).blob();
      if (streaming) return;
      put(URL.createObjectURL(blob));
      await image.decode().catch(() => {});
      image.dataset.tic = tic;
    } catch (error) {
      const advice = error.status ? "" : " `system-switch view` opens a run after its game.";
      say(problem, `No picture. ${error.message}${advice}`);
    }
  });
  const stream = onChange((jpeg) => jpeg && put(`data:image/jpeg;base64,${jpeg}`));

  return {
    element: el("div.frame", image, problem),
    show(time, jpeg) {
      streaming = Boolean(jpeg);
      stream(jpeg);
      load(streaming ? null : Math.round(time * TICS_PER_SECOND));
    },
  };
}

export function controlSwitch(run) {
  const command = el("code.command");
  const sides = [el("span.side.actor", "Actor"), el("span.side.plan", "Thinker")];
  const element = el("div.switch", el("div.sides", sides), command);
  return {
    element,
    show(time, live) {
      const step = run.stepAt(time);
      element.dataset.source = step?.source ?? "nobody";
      say(command, (live && run.snapshot ? run.snapshot.command : step?.applied) || "no command");
    },
  };
}

export function picture(run) {
  const [control, view] = [controlSwitch(run), frame(run, "What the player sees")];
  let streamed;
  return {
    element: el("section.card.picture", control.element, view.element),
    show(time, live) {
      control.show(time, live);
      // When a watched game ends, its last frame stays: the console may be ending with it.
      streamed = live ? (run.snapshot?.frame_jpeg ?? streamed) : undefined;
      if (streamed || !live || !run.playing) view.show(time, streamed);
    },
  };
}
