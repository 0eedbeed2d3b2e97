// The whole record of the step at the playhead: the actor's options, and the exact exchange.

import { newest } from "../api.js";
import { bar, card, el, fill, say } from "../dom.js";
import { duration, percent } from "../words.js";

/** Fetches the step once for all of `views`, each of which has `put(step, gauges)`. */
export function stepFetcher(run, views) {
  const load = newest(async (place) => {
    const whole = await run.whole(place).catch(() => {});
    if (whole !== undefined) for (const view of views) view.put(whole?.step, whole?.gauges);
  });
  return { show: (time) => load(run.stepPlaceAt(time)) };
}

export function actor() {
  const body = el("div.scroll", el("p.empty", "No step yet."));
  const { element, note } = card("actor", "Actor", body);
  return {
    element,
    put(step) {
      const reply = step?.reply;
      say(note, reply ? `${reply.model.name} · ${duration(step.step_ms / 1000)}` : "");
      if (!step) return fill(body, el("p.empty", "No step yet."));
      const questions = step.questions.map((question) => optionsOf(question, step));
      fill(body, !reply && el("p.problem", "The actor gave no answer to this step."), questions);
    },
  };
}

function optionsOf(question, step) {
  const answer = step.reply?.answers.find((each) => each.question === question.id);
  const chances = new Map(Object.entries(answer?.probabilities ?? {}));
  const chance = ({ key }) => chances.get(key) ?? 0;
  const watched = question === step.questions[0];
  const options = question.options.toSorted((one, other) => chance(other) - chance(one));
  const rows = options.map((option) => {
    const overrides = watched && step.source === "plan" && option.key === step.applied;
    const text = option.text === option.key ? "" : option.text;
    const row = el(
      "li",
      { title: option.text },
      bar(chance(option)),
      el("span.what", el("code", option.key), el("span.text", text)),
      el("b", percent(chance(option))),
    );
    row.classList.toggle("chosen", option.key === answer?.choice);
    row.classList.toggle("planned", overrides);
    return row;
  });
  const overridden = watched && step.source === "plan" && step.applied !== answer?.choice;
  return el(
    "div.question",
    el("h3", question.id, overridden && el("span.overridden", "overridden by the thinker")),
    el("ul.options", rows),
  );
}

export function exchange() {
  const [state, request, reply] = [el("pre.state"), el("pre.request"), el("pre.reply")];
  const folded = (title, text) => el("details", el("summary", title), text);
  const { element, note } = card(
    "exchange",
    "Step",
    el("div.scroll", state, folded("Exact request", request), folded("Exact reply", reply)),
  );
  const json = (value) => JSON.stringify(value, null, 2) ?? "";
  return {
    element,
    put(step) {
      const { command, status, cause } = step?.outcome ?? {};
      const before = command ? ` · ${command}: ${status}${cause ? ` (${cause})` : ""}` : "";
      say(note, step ? `number ${step.index}${before}` : "");
      say(state, step?.state ?? "");
      say(request, step ? json({ state: step.state, questions: step.questions }) : "");
      say(reply, step ? json(step.reply) : "");
    },
  };
}
