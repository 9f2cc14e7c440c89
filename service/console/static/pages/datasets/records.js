// A dataset's records, a page at a time.

import { path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { MISSING, words } from "../../lib/format.js";
import { dialog, field, input } from "../../lib/forms.js";
import { badge, button, empty, note, slot } from "../../lib/parts.js";
import { column, numbers, paged, table } from "../../lib/tables.js";
import { measurementTiles } from "../diagnose/result.js";
import { storedView } from "../diagnose/trace.js";

export async function recordsPanel({ id, task }) {
  function view(record) {
    const close = button("Close", () => element.close(), { autofocus: true });
    const element = dialog(
      record.name,
      record.refusal && note("bad", record.refusal.message),
      measurementTiles(record.measurements),
      storedView({ id, task }, record.name, close),
    );
    element.classList.add("wide");
  }
  const signal = (rows) => [
    rows.some((row) => row.age_years != null) && numbers("Age", (row) => row.age_years),
    rows.some((row) => row.sex) && column("Sex", (row) => row.sex ?? MISSING),
    numbers("Rate (bpm)", (row) => row.measurements.heart_rate_bpm),
    numbers("PR (ms)", (row) => row.measurements.pr_ms),
    numbers("QRS (ms)", (row) => row.measurements.qrs_ms),
    numbers("QTc (ms)", (row) => row.measurements.qtc_ms),
    column("Warnings", (row) =>
      h(
        "span.together",
        row.refusal && badge(words(row.refusal.code), "bad"),
        row.warnings.map((code) => badge(words(code), "warn")),
      ),
    ),
  ];
  const columns = (rows) => [
    column("Record", (row) => button(row.name, () => view(row), { class: "link" })),
    ...(task === "ecg" ? signal(rows) : [column("Labels in its annotation", (row) => row.coded_labels?.join(", "))]),
  ];
  const list = slot();
  const draw = (rows) =>
    rows.length
      ? table("Records", columns(rows), rows)
      : empty(search.value ? "No record has that in its name" : "No records yet");
  const load = () => list.show(() => paged(path`/datasets/${id}/recordings`, { search: search.value.trim() }, draw));
  const search = input(null, { type: "search", maxlength: 200, oninput: load });
  await load();
  return [h("div.fields.filters", field("Find by name", search)), list];
}
