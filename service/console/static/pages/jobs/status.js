// How a job stands.

import { h } from "../../lib/dom.js";
import { capital, duration, percent } from "../../lib/format.js";
import { badge, note, progress, prose } from "../../lib/parts.js";

const TONES = { running: "busy", succeeded: "good", failed: "bad" };
export const KINDS = {
  train: "Training",
  experiment: "Experiment",
  audit: "Label audit",
  evaluate: "Evaluation",
  compare: "Comparison",
  predict: "Prediction",
  import: "Import",
};

export const isUnfinished = (job) => !job.finished_at;
export const took = (job) =>
  job.started_at &&
  duration(((job.finished_at ? new Date(job.finished_at) : new Date()) - new Date(job.started_at)) / 1000);

export function statusBadge(job) {
  if (isUnfinished(job) && job.cancel_requested) return badge("Cancelling", "warn");
  return job.waiting?.code === "no_worker" ? badge("No worker", "warn") : badge(capital(job.status), TONES[job.status]);
}

export function jobTitle({ kind, spec: { part, name, model, baseline, settings } }) {
  if (kind === "run")
    return `${part.method}, ${part.noise}, seed ${part.seed}${part.fold == null ? "" : `, fold ${part.fold + 1}`}`;
  if (kind === "fold") return `Fold ${part + 1}`;
  const subject = {
    train: `${name} (${settings?.method})`,
    experiment: settings?.methods?.join(", "),
    evaluate: model,
    predict: model,
    compare: `${model} with ${baseline}`,
  }[kind];
  return [KINDS[kind] ?? capital(kind), subject].filter(Boolean).join(": ");
}

export const jobProgress = (job, doing) => [
  h(
    "div.progress",
    h("strong", job.status === "queued" ? "Queued" : doing),
    progress(doing, job.progress),
    h("span", percent(job.progress)),
  ),
  job.waiting && note("warn", prose(job.waiting.detail)),
];
