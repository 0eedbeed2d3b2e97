// The console's calls. The token travels in a header and never in a cookie, so that no other page
// can make the browser send it.

const TOKEN_KEY = "system-switch-token";

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const keepToken = (token) => localStorage.setItem(TOKEN_KEY, token);
export const hasToken = () => localStorage.getItem(TOKEN_KEY) !== null;
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

async function call(path, options) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${localStorage.getItem(TOKEN_KEY)}`;
  const response = await fetch(`api/${path}`, { headers, cache: "no-store", ...options }).catch(
    () => Promise.reject(new Refusal(0, "The console does not answer.")),
  );
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, typeof detail === "string" ? detail : response.statusText);
}

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`);
export const getJson = async (path, query) => (await get(path, query)).json();
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/** The JSON lines of a response, as they come. */
export async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read()).done; ) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Gives a function that asks for a key. One `load` runs at a time, and only the newest waits. */
export function newest(load) {
  let wanted, loaded, busy;
  return async (key) => {
    wanted = key;
    if (busy) return;
    busy = true;
    try {
      while (loaded !== wanted) await load((loaded = wanted));
    } finally {
      busy = false;
    }
  };
}

/** Runs `work` now and then after each pause, until `signal` aborts. */
export async function repeat(signal, ms, work) {
  while (!signal.aborted) {
    await work();
    await pause(ms);
  }
}
