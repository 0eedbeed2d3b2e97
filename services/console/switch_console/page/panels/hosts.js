// Each host with its model, health and latency, and the swap of a model.

import { getJson, linesOf, post, repeat } from "../api.js";
import { bar, el, fill, say } from "../dom.js";
import { duration } from "../words.js";

const POLL_MS = 2000;

/** With `brief`, a strip of links to the hosts' page. */
export function hosts(signal, brief) {
  const element = el(brief ? "div.host-strip" : "div.hosts");
  const views = new Map();

  async function refresh() {
    const found = await getJson("hosts").catch((error) => ({ error }));
    for (const view of found.error ? views.values() : []) view.lose(found.error.message);
    for (const host of found.hosts ?? []) {
      const key = `${host.service} ${host.address}`;
      if (!views.has(key)) {
        views.set(key, hostView(host, brief, found.models[host.service], refresh));
        element.append(views.get(key).element);
      }
      views.get(key).put(host);
    }
  }
  repeat(signal, POLL_MS, refresh);
  return element;
}

function hostView({ service, address }, brief, models, refresh) {
  const [model, latency, problem] = [el("span.model"), el("span.latency"), el("p.problem")];
  const fault = el("p.note");
  const name = [el("i.light"), el("b", service)];
  const element = brief
    ? el("a.host", { href: "#/hosts" }, name, model, latency)
    : el(
        "section.card.host",
        el("header", el("h2", name), el("span.note", address)),
        el("div.body", el("div.figures", model, latency), problem, fault),
        models && swapForm(service, address, models, refresh),
      );
  element.dataset.service = service;

  function tell(trouble) {
    element.classList.toggle("down", Boolean(trouble));
    element.title = trouble;
    say(problem, trouble);
  }
  return {
    element,
    lose: tell,
    put(host) {
      const last = host.last_fault;
      tell(host.problem);
      say(model, host.model || (brief ? "" : host.problem ? "not well" : "healthy"));
      say(latency, host.latency_s === null ? "" : duration(host.latency_s));
      say(fault, last ? `Last fault, ${Math.round(last.age_s)} s ago: ${last.detail}` : "");
    },
  };
}

function swapForm(role, address, models, refresh) {
  const names = el("datalist", { id: `models-${role}-${address}` });
  fill(names, models.map((value) => el("option", { value })));
  const name = el("input", { required: true, placeholder: "another model", ariaLabel: "Model" });
  name.setAttribute("list", names.id);
  const [button, stage] = [el("button.primary", "Swap"), el("div.stage")];

  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      for await (const line of linesOf(await post("swap", { role, address, name: name.value }))) {
        if (line.error) throw new Error(line.error);
        fill(stage, line.stage, line.total_bytes > 0 && bar(line.done_bytes / line.total_bytes));
      }
      fill(stage, `Swapped to ${name.value}.`);
      name.value = "";
    } catch (error) {
      fill(stage, el("p.problem", error.message));
    }
    button.disabled = false;
    refresh();
  }
  return el("form.swap", { onsubmit }, name, names, button, stage);
}
