// One job, followed while it runs.

import { get, path, post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { figure, moment, plain, words } from "../../lib/format.js";
import { ask } from "../../lib/forms.js";
import { button, card, facts, failure, heading, note } from "../../lib/parts.js";
import { link, poll, refresh } from "../../lib/router.js";
import { column, paged, table } from "../../lib/tables.js";
import { trainingCurves } from "../models/curves.js";
import { jobTable } from "./list.js";
import { resultView } from "./results.js";
import { isUnfinished, jobProgress, jobTitle, statusBadge, took } from "./status.js";

const LOG = [column("When", (line) => moment(line.created_at)), column("Message", (line) => line.message)];
/** A dataset or a label set may have been deleted since. */
const unlessGone = (problem) => (problem.status === 404 ? null : Promise.reject(problem));

export async function jobPage({ args: [id], signal }) {
  const call = path`/jobs/${id}`;
  let job = await get(call);
  const set = job.spec.data?.label_set;
  const [dataset, labelSet, result, log, parts] = await Promise.all([
    job.dataset && get(path`/datasets/${job.dataset}`).catch(unlessGone),
    set && get(path`/datasets/${job.dataset}/label-sets/${set}`).catch(unlessGone),
    job.result && resultView(job),
    paged(`${call}/logs`, {}, (lines) => lines.length > 0 && card("Log", table("Log", LOG, lines, { rowClass: (line) => line.level }))),
    paged("/jobs", { parent: id }, (jobs) => jobs.length > 0 && card("Parts", jobTable(jobs))),
  ]);
  const [state, standing, curves, trouble] = [h("span.together"), h("div.stack.close"), h("div"), h("div")];

  function draw(before) {
    const last = job.metrics.at(-1);
    fill(state, statusBadge(job), took(job));
    fill(standing, isUnfinished(job) && h("section.card", jobProgress(job, last ? `Epoch ${last.epoch} of ${last.epochs} done` : "Running")));
    if (job.metrics.length === before?.metrics.length) return;
    fill(curves, last && card(["Curves", h("span.quiet", `validation macro AUC ${figure(last.val_macro_auc)} after epoch ${last.epoch}`)], trainingCurves(job.metrics)));
  }

  async function update() {
    const before = job;
    try {
      job = await get(call);
      fill(trouble);
    } catch (problem) {
      return fill(trouble, failure(problem));
    }
    if (signal.aborted) return false;
    if (!isUnfinished(job)) return refresh();
    draw(before);
    await Promise.all([log.load(), job.spec.parts && parts.load()]);
  }

  function cancel() {
    const warning = h("p", "It stops at its next step, and leaves no model and no files.");
    ask("Cancel this job?", warning, "Cancel the job", () => post(`${call}/cancel`), refresh, "danger", "Let it run");
  }

  draw();
  if (isUnfinished(job)) poll(signal, update);
  const { data, settings, part, parts: _, parent, dataset: __, ...given } = job.spec;
  const about = [
    ["Dataset", dataset && h("a", { href: link`/datasets/${dataset.id}?label_set=${labelSet?.id ?? ""}` }, dataset.name)],
    ["Label set", labelSet?.name],
    ...Object.entries({ ...given, ...settings }).map(([name, value]) => [words(name), plain(value)]),
    ["Submitted", [moment(job.created_at), ` by ${job.author}`]],
    ["Attempts", job.attempts > 1 && job.attempts],
    ["Id", h("code", job.id)],
  ];
  return [
    heading(jobTitle(job), {
      within: job.parent ? ["The whole job", link`/jobs/${job.parent}`] : ["Jobs", "#/jobs"],
      about: state,
      actions: isUnfinished(job) && !job.cancel_requested && button("Cancel the job", cancel),
    }),
    trouble,
    job.error && note("bad", h("strong", "The job failed. "), job.error.detail),
    standing,
    result,
    curves,
    parts,
    h("div.halves", card("Settings", facts(about)), log),
  ];
}
