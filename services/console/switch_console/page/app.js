// Which page is shown, and the token's prompt.

import { getJson, hasToken, keepToken } from "./api.js";
import { el, fill, notice } from "./dom.js";
import { runLink } from "./figures.js";
import { comparePage } from "./pages/compare.js";
import { hostsPage, livePage } from "./pages/hosts.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";

// Each takes `{ query, about, signal }` and gives its element. The signal aborts on leaving.
const PAGES = new Map([
  ["live", livePage],
  ["runs", runsPage],
  ["run", runPage],
  ["compare", comparePage],
  ["hosts", hostsPage],
]);
const [nav, main] = ["nav", "main"].map((tag) => document.querySelector(tag));
let about, visit;

async function route() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [, name, search] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  let element;
  try {
    about ??= await getJson("about");
    if (!PAGES.has(name)) return location.replace(home());
    drawNav(name);
    element = await PAGES.get(name)({ query: new URLSearchParams(search), about, signal });
  } catch (error) {
    element = error.status === 401 ? tokenPrompt() : notice("That did not work", error.message);
  }
  if (signal.aborted) return;
  fill(main, element);
  scrollTo(0, 0);
}

function home() {
  if (about.home) return runLink(about.home);
  return about.hosts ? "#/live" : "#/runs";
}

function drawNav(current) {
  const link = (page, text) =>
    el("a", { href: `#/${page}`, ariaCurrent: page === current ? "page" : null }, text);
  const start = el("a.button.primary", { href: "#/live?new" }, "New game");
  const runs = link("runs", "Runs");
  fill(nav, about.hosts ? [link("live", "Live"), runs, link("hosts", "Hosts"), start] : runs);
}

function tokenPrompt() {
  const token = el("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    ariaLabel: "Token",
    autofocus: true,
  });
  function onsubmit(event) {
    event.preventDefault();
    keepToken(token.value.trim());
    route();
  }
  return notice(
    "This console needs its token",
    el("p", "It is SWITCH_TOKEN in this machine's settings."),
    el("form", { onsubmit }, token, el("button.primary", "Open")),
    hasToken() && el("p.problem", "That token was refused."),
  );
}

addEventListener("hashchange", route);
route();
