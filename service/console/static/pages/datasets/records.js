// A dataset's records, a page at a time.

import { path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { MISSING, words } from "../../lib/format.js";
import { dialog } from "../../lib/forms.js";
import { badge, button, empty, note } from "../../lib/parts.js";
import { column, numbers, paged, table } from "../../lib/tables.js";
import { measurementTiles } from "../diagnose/result.js";
import { storedView } from "../diagnose/trace.js";

export function recordsPanel({ id, task }) {
  function view(record) {
    const close = h("div.actions.end", button("Close", () => element.close(), { autofocus: true }));
    const element = dialog(record.name, record.refusal && note("bad", record.refusal.message), measurementTiles(record.measurements), storedView({ id, task }, record.name), close);
    element.classList.add("wide");
  }
  const signal = [
    numbers("Age", (row) => row.age_years),
    column("Sex", (row) => row.sex ?? MISSING),
    numbers("Rate (bpm)", (row) => row.measurements.heart_rate_bpm),
    numbers("QRS (ms)", (row) => row.measurements.qrs_ms),
    numbers("QTc (ms)", (row) => row.measurements.qtc_ms),
    column("Quality", (row) => h("span.together", row.refusal && badge(words(row.refusal.code), "bad"), row.warnings.map((code) => badge(words(code), "warn")))),
  ];
  const columns = [
    column("Record", (row) => button(row.name, () => view(row), { class: "link" })),
    ...(task === "ecg" ? signal : [column("Labels in its annotation", (row) => row.coded_labels?.join(", "))]),
  ];
  return paged(path`/datasets/${id}/recordings`, {}, (rows) => (rows.length ? table("Records", columns, rows) : empty("No records yet")));
}
