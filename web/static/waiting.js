// Things that take time: what is shown while they do, and when they fail.

import { send } from "./api.js";
import { badge, button, fill, h, link, problem, table, update, words } from "./dom.js";
import { capital, moment, pageOf } from "./format.js";
import { live, refresh, summaryOf, watch } from "./live.js";

export function progress(text, share = null) {
  return h(
    ".progress",
    h("span", text),
    h("progress", { ariaLabel: "Progress", ...(share !== null && { value: share }) }),
  );
}

function jobProgress(job) {
  const unserved = live.status?.queues.some((queue) => queue.name === job.queue && !queue.workers);
  const waits = unserved ? "waiting, because no worker is running yet" : "waiting for a worker";
  const step = job.step ?? (job.state === "waiting" ? waits : "starting");
  return progress([words(job.title), `: ${step}`], job.progress);
}

function progressIn(element, box) {
  return (job) => {
    if (!box.parentNode) fill(element, box);
    update(box, job, jobProgress);
  };
}

/** Fill `element` with what `make` returns. `make` is given a function that shows a job's progress there. */
export async function load(element, signal, make) {
  const box = h(".loading", { role: "status" }, progress("Loading"));
  fill(element, box);
  try {
    const content = await make(progressIn(element, box));
    if (!signal.aborted) fill(element, content);
  } catch (error) {
    const again = button("Try again", () => load(element, signal, make));
    if (!signal.aborted) fill(element, h(".failed", problem(error.message), again));
  }
}

/** Return a handler that runs `action` once at a time, with its progress, outcome or failure in `outcome`. */
export function attempt(outcome, action) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    const control = event?.submitter ?? event?.currentTarget;
    // Not `disabled`, which would drop the keyboard's focus.
    const setBusy = (busy) => {
      isBusy = busy;
      control?.setAttribute("aria-disabled", busy);
    };
    setBusy(true);
    fill(outcome);
    try {
      fill(outcome, await action(progressIn(outcome, h(""))));
    } catch (error) {
      fill(outcome, problem(error.message));
    }
    setBusy(false);
    outcome.scrollIntoView({ block: "nearest" });
  };
}

export const outcomeBox = () => h(".outcome", { role: "status" });

/** The jobs under way that `isWanted`, each with a button to cancel it. */
export function openJobs(signal, isWanted = () => true) {
  const rows = h(".jobs");
  const outcome = outcomeBox();
  const cancel = (job) => attempt(outcome, () => send("DELETE", `jobs/${job.id}`).then(refresh));
  const canStop = (job) => job.kind !== "import" || job.state === "waiting";
  const row = (job) => h(".job", jobProgress(job), canStop(job) && button("Cancel", cancel(job), ".quiet"));
  watch(signal, () => update(rows, live.jobs.filter(isWanted), (jobs) => jobs.map(row)));
  return [rows, outcome];
}

export function endedJobs(jobs, withTopic) {
  const topicOf = ({ topic }) => (summaryOf(topic) ? link(pageOf(topic), words(topic)) : words(topic));
  const columns = {
    Work: (job) => [words(job.title), job.error && h("small", words(job.error))],
    Outcome: (job) => badge(capital(job.state), { done: "good", failed: "bad" }[job.state]),
    Topic: withTopic && topicOf,
    "#Asked (UTC)": (job) => moment(job.created_at),
  };
  return table("Recent work", columns, jobs);
}
