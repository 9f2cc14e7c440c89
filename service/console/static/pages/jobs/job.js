// One job, followed while it runs.

import { get, path, post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { figure, moment, plain, words } from "../../lib/format.js";
import { ask } from "../../lib/forms.js";
import { button, card, facts, failure, heading, note, prose } from "../../lib/parts.js";
import { link, poll, refresh } from "../../lib/router.js";
import { paged } from "../../lib/tables.js";
import { trainingCurves } from "../models/curves.js";
import { jobTable } from "./list.js";
import { logCard } from "./log.js";
import { resultView } from "./results.js";
import { isUnfinished, jobProgress, jobTitle, statusBadge, took } from "./status.js";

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
    logCard(call),
    paged("/jobs", { parent: id }, (jobs) => jobs.length > 0 && card("Parts", jobTable(jobs))),
  ]);
  const [state, standing, curves, trouble] = [h("span.together"), h("div.stack.close"), h("div"), h("div")];

  let plotted;

  /** `training` is the job itself, or the part of it that runs now. */
  function draw(training = job) {
    const last = training.metrics.at(-1);
    const doing = job.metrics.length ? `Epoch ${last.epoch} of ${last.epochs} done` : "Running";
    fill(state, statusBadge(job), took(job));
    fill(standing, isUnfinished(job) && h("section.card", jobProgress(job, doing)));
    if (!last || plotted === `${training.id} ${last.epoch}`) return;
    plotted = `${training.id} ${last.epoch}`;
    const title = training === job ? "Curves" : jobTitle(training);
    fill(
      curves,
      card(
        [title, h("span.quiet", `validation macro AUC ${figure(last.val_macro_auc)} after epoch ${last.epoch}`)],
        trainingCurves(training.metrics),
      ),
    );
  }

  async function update() {
    try {
      job = await get(call);
      if (signal.aborted) return;
      if (!isUnfinished(job)) return refresh();
      const running = job.spec.parts && !job.parent && get("/jobs", { parent: id, status: "running", limit: 1 });
      const [page] = await Promise.all([running, log.load(), running && parts.load()]);
      draw(page?.items?.[0]);
      fill(trouble);
    } catch (problem) {
      fill(trouble, failure(problem));
    }
  }

  function cancel() {
    const warning = h("p", "It stops at its next step, and leaves no model and no files.");
    ask("Cancel this job?", warning, "Cancel the job", () => post(`${call}/cancel`), refresh, "danger", "Let it run");
  }

  draw();
  if (isUnfinished(job)) poll(signal, update);
  const { data, settings, part, parts: _, parent, dataset: __, ...given } = job.spec;
  const about = [
    [
      "Dataset",
      dataset && h("a", { href: link`/datasets/${dataset.id}?label_set=${labelSet?.id ?? ""}` }, dataset.name),
    ],
    ["Label set", labelSet?.name],
    ...Object.entries({ ...given, ...settings }).map(([name, value]) => [words(name), plain(value)]),
    ["Submitted", [moment(job.created_at), ` by ${job.author}`]],
    ["Id", h("code", job.id)],
  ];
  return [
    heading(jobTitle(job), {
      within: job.parent ? ["The whole job", link`/jobs/${job.parent}`] : ["Jobs", "#/jobs"],
      about: state,
      actions: isUnfinished(job) && !job.cancel_requested && button("Cancel the job", cancel),
    }),
    trouble,
    job.error && note("bad", h("strong", "The job failed. "), prose(job.error.detail)),
    standing,
    result,
    curves,
    parts,
    h("div.halves", card("Settings", facts(about)), log),
  ];
}
