import { all } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { MISSING, figure, moment, percent, plural, words } from "../../lib/format.js";
import { field, select, values } from "../../lib/forms.js";
import { empty, heading, linkButton, progress } from "../../lib/parts.js";
import { link, poll, refresh, remember } from "../../lib/router.js";
import { column, paged, table } from "../../lib/tables.js";
import { KINDS, isUnfinished, jobTitle, statusBadge, took } from "./status.js";

const STATUSES = [
  ["", "Any"],
  ["queued", "Queued"],
  ["running", "Running"],
  ["succeeded", "Succeeded"],
  ["failed", "Failed"],
  ["cancelled", "Cancelled"],
];

function outcome({ id, kind, status, progress: done, result, error }) {
  if (status === "running") return h("span.share", progress("Progress", done), percent(done));
  if (kind === "train" && result) return h("a", { href: link`/models/${result.model}` }, result.model);
  if (kind === "audit" && result)
    return h("a", { href: link`/audits/${id}` }, `Review ${plural(result.corrections, "correction")}`);
  if (kind === "import" && result) return plural(result.read, "record");
  if (kind === "evaluate" && result) return `Macro AUC ${figure(result.macro_auc)}`;
  if (kind === "compare" && result) return `${plural(result.changed.count, "record")} changed`;
  if (kind === "predict" && result) return plural(result.records, "record");
  return error && h("span", { title: error.detail }, words(error.code));
}

/** `datasets` gives each one's name by its id, for a list that spans several. */
export function jobTable(jobs, datasets) {
  const dataset = ({ dataset: id }) =>
    datasets.has(id) ? h("a", { href: link`/datasets/${id}` }, datasets.get(id)) : MISSING;
  const columns = [
    column("Job", (job) => h("a", { href: link`/jobs/${job.id}` }, jobTitle(job))),
    datasets && column("Dataset", dataset),
    column("Status", statusBadge),
    column("Outcome", outcome),
    column("Submitted", (job) => [moment(job.created_at), h("small", job.author)]),
    { ...column("Took", took), class: "number" },
  ];
  return table("Jobs", columns, jobs);
}

export async function jobsPage({ choices: { kind, status }, signal }) {
  const datasets = new Map((await all("/datasets")).map(({ id, name }) => [id, name]));
  const none = () =>
    kind || status
      ? empty("No job matches")
      : empty("No jobs yet", "Imports, training, experiments and audits show here, with their progress.");
  const list = await paged("/jobs", { kind, status, parts: false }, (jobs) =>
    jobs.length ? jobTable(jobs, datasets) : none(),
  );
  poll(signal, () => (list.items?.some(isUnfinished) ? list.load() : null));
  function filter() {
    remember({ kind: null, status: null, ...values(filters) });
    refresh();
  }
  const filters = h(
    "div.fields.filters",
    { onchange: filter },
    field("Kind", select("kind", [["", "Any"], ...Object.entries(KINDS)], kind)),
    field("Status", select("status", STATUSES, status)),
  );
  const actions = [
    linkButton("New experiment", "#/jobs/new?kind=experiment"),
    linkButton("Train a model", "#/jobs/new?kind=train", { class: "primary" }),
  ];
  return [heading("Jobs", { actions }), h("section.card", filters, list)];
}
