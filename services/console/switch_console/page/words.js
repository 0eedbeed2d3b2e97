// How numbers and names are shown.

const ENDINGS = {
  exit: ["exit", "good"],
  done: ["done", "good"],
  live: ["live", "live"],
  time_limit: ["out of time", "plain"],
  step_limit: ["out of steps", "plain"],
  stopped: ["stopped", "plain"],
  unfinished: ["unfinished", "warn"],
};

export const spaced = (name) => name.replaceAll("_", " ");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const seconds = (length) => `${length.toFixed(1)}\u00a0s`;

export function duration(length) {
  if (length >= 1) return seconds(length);
  return `${(length * 1000).toFixed(length < 0.01 ? 2 : 0)} ms`;
}

export function clock(time) {
  const tenths = Math.round(time * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** The words for how a run ended, and the class that colours them. */
export function ending(reason) {
  return Object.hasOwn(ENDINGS, reason) ? ENDINGS[reason] : [spaced(reason), "bad"];
}
