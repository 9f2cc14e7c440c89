// A dataset's label sets: their counts, and adding one from a table.

import { formData, may, path, post, url } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { percent, plain, whole } from "../../lib/format.js";
import { askTwice, field, fields, input, select } from "../../lib/forms.js";
import { announce, bar, button, disclosure, empty, facts, linkButton, tiles } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { column, numbers, table } from "../../lib/tables.js";
import { labelSetChoices } from "../choices.js";
import { remarks } from "./report.js";

const SPLITS = { train: "Training", val: "Validation", test: "Test" };
const VOCABULARIES = [
  ["", "Detect it"],
  ["challenge", "PhysioNet Challenge"],
  ["ptb-xl", "PTB-XL"],
  ["common", "What both share"],
  ["own", "My own labels"],
];

export const showLabelSet = (dataset, id) => go(link`/datasets/${dataset}?label_set=${id}`);

export function labelsPanel({ id, recordings }, sets, report) {
  const add =
    may("train") &&
    recordings > 0 &&
    button("Add a label table", () => addTable(id, sets), { class: report ? null : "primary" });
  if (!report) {
    const advice = recordings
      ? "Add a table with a column of record names and one of labels, as CSV, TSV or xlsx."
      : "Upload the records first. Labels in their headers or annotations are read with them.";
    return h("div.centred", empty("No labels yet", advice), add);
  }
  const replaced = sets.some((set) => set.id === report.id) ? [] : [[report.id, `${report.name} (since replaced)`]];
  const chooser = select(null, [...labelSetChoices(sets), ...replaced], report.id, {
    onchange: () => showLabelSet(id, chooser.value),
  });
  const exported = linkButton("Download as CSV", url(path`/datasets/${id}/label-sets/${report.id}/export`), {
    download: "",
  });
  return [h("div.toolbar", field("Label set", chooser), h("div.actions", exported, add)), labelReport(report)];
}

function labelReport(report) {
  const rows = Object.entries(report.labels)
    .map(([label, counts]) => ({ label, ...counts }))
    .sort((a, b) => b.present - a.present);
  const share = (row) => row.present / (row.present + row.absent || 1);
  const columns = [
    column(
      "Label",
      (row) => h("strong", row.label),
      (row) => row.label,
    ),
    rows.some((row) => row.name !== row.label) && column("Name", (row) => row.name !== row.label && row.name),
    numbers("Present", (row) => row.present),
    column("Share", (row) => h("span.share", bar(share(row)), percent(share(row))), share),
    ...Object.entries(SPLITS).map(([split, title]) => numbers(title, (row) => row.present_by_split[split])),
    rows.some((row) => row.not_assessed) && numbers("Not assessed", (row) => row.not_assessed),
  ];
  return [
    tiles([
      ["Labelled records", whole(report.records)],
      ["Patients", report.patients > 0 && whole(report.patients)],
      ...Object.entries(SPLITS).map(([split, title]) => [title, whole(report.splits[split])]),
    ]),
    remarks(report),
    table("Label counts", columns, rows, { sortable: true }),
  ];
}

/** A label set cannot be changed, so the table is first read without storing it. */
function addTable(dataset, sets) {
  const call = path`/datasets/${dataset}/label-sets`;
  async function read(given) {
    const report = await post(`${call}/dry-run`, formData(given));
    const columns = Object.entries(report.columns).map(([role, names]) => [`Columns: ${role}`, plain(names)]);
    return [h("h3", "How it was read"), facts([["Vocabulary", report.vocabulary], ...columns]), labelReport(report)];
  }
  async function save(given) {
    const made = await post(call, formData(given));
    announce(`The label set ${made.name} is saved.`);
    showLabelSet(dataset, made.id);
  }
  const name = sets.some((set) => set.name === "labels") ? `labels ${sets.length + 1}` : "labels";
  const settings = [
    fields(
      field("Table", input("file", { type: "file", required: true }), "CSV, TSV or xlsx."),
      field("Name", input("name", { value: name, required: true })),
    ),
    fields(
      field("Column of labels", input("label_column", { placeholder: "Detect it" })),
      field("Column of record names", input("record_column", { placeholder: "Detect it" })),
      field("Vocabulary", select("vocabulary", VOCABULARIES)),
    ),
    disclosure(
      "Keep, mask or rename labels",
      fields(
        field("Keep only", input("only", { placeholder: "Every label" })),
        field("Not assessed by the source", input("not_assessed", { placeholder: "None" })),
        field("Aliases", input("aliases", { type: "file" }), "A table of spellings and labels."),
      ),
    ),
  ];
  askTwice("Add a label table", settings, ["Read the table", read], ["Save the label set", save]);
}
