// One dataset: filling it, and what it holds.

import { all, get, may, path, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { ask } from "../../lib/forms.js";
import { announce, button, empty, heading, linkButton } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { paged } from "../../lib/tables.js";
import { tabs } from "../../lib/tabs.js";
import { jobTable } from "../jobs/list.js";
import { labelsPanel } from "./labels.js";
import { recordsPanel } from "./records.js";
import { importReport } from "./report.js";
import { uploadCard } from "./upload.js";

export async function datasetPage({ args: [id], choices, signal }) {
  const call = path`/datasets/${id}`;
  const [dataset, sets] = await Promise.all([get(call), all(`${call}/label-sets`)]);
  const labelSet = choices.label_set || sets.at(-1)?.id;
  const report = () => get(`${call}/report`, { label_set: labelSet });
  const start = (kind) => link`/jobs/new?kind=${kind}&dataset=${id}&label_set=${labelSet}`;
  const labelled = may("train") && sets.length > 0;

  const audits = async () => [
    h(
      "div.note.with-action",
      h("span", "An audit ranks the records whose labels are likeliest to be wrong, for you to review one by one."),
      labelled && linkButton("Audit the labels", start("audit")),
    ),
    await paged("/jobs", { dataset: id, kind: "audit" }, (jobs) =>
      jobs.length ? jobTable(jobs) : empty("No audits yet"),
    ),
  ];
  const panels = {
    Labels: async () => labelsPanel(dataset, sets, (await report()).label_set),
    "Import report": async () => importReport(await report()),
    Records: () => recordsPanel(dataset),
    ...(may("train") && { Audits: audits }),
  };
  const contents = tabs("Contents", panels, choices.tab);
  const [upload] = await Promise.all([may("train") && uploadCard(dataset, signal), contents.ready]);

  function confirmDeletion() {
    const warning = h(
      "p",
      `Its ${plural(dataset.recordings, "record")}, its label sets and its predictions go for good. Models that were trained on it stay.`,
    );
    const done = () => {
      announce(`${dataset.name} is deleted.`);
      go("#/datasets");
    };
    ask(`Delete ${dataset.name}?`, warning, "Delete", () => remove(call), done, "danger");
  }
  return [
    heading(dataset.name, {
      within: ["Datasets", "#/datasets"],
      about: `${dataset.task.toUpperCase()} · ${plural(dataset.recordings, "record")} · ${plural(sets.length, "label set")}`,
      actions: [
        may("admin") && button("Delete", confirmDeletion),
        labelled && [
          linkButton("Evaluate a model", start("evaluate")),
          linkButton("Train a model", start("train"), { class: "primary" }),
        ],
      ],
    }),
    upload,
    h("section.card", contents),
  ];
}
