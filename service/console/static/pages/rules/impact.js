// What the draft would do to a model's findings, and to a dataset's labels.

import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { percent, plain, plural, whole } from "../../lib/format.js";
import { bullets, disclosure, hint, note } from "../../lib/parts.js";
import { column, numbers, table } from "../../lib/tables.js";
import { baselineField, dataFields, modelField } from "../choices.js";
import { draftPanel } from "./panel.js";

export function impactPanel({ text, heads, models, active }) {
  const controls = async (update) => [
    baselineField(heads, active),
    modelField(models),
    (await dataFields({}, { optional: true, changed: update })).fields,
  ];
  return draftPanel(controls, async ({ baseline, model, dataset, label_set }) => {
    const data = label_set && { dataset, label_set };
    const draft = text.value();
    const preview = await post("/rule-sets/preview", { text: draft, baseline, model, ...data });
    return [
      preview.model && [
        h("h3", `The findings of ${preview.model.model}`),
        findingChanges(preview.model),
        hint("These are the rules' own effects. A diagnosis then also withholds what is unsafe to state."),
      ],
      preview.label_set && [h("h3", "The dataset's labels"), contradictions(preview.label_set, draft.split("\n"))],
    ];
  });
}

function shift(name) {
  const show = (_, { before, after }) => {
    const [was, now] = [before[name], after[name]].map((share) =>
      share == null ? "–" : `${(100 * share).toFixed(1)}%`,
    );
    return was === now
      ? now
      : [h("span.quiet", `${was} → `), h("strong", { class: after[name] < before[name] ? "worse" : "better" }, now)];
  };
  return [(row) => row.after[name], show];
}

/** The impact of new rules or new thresholds. */
export function findingChanges({ records, changed, labels }) {
  if (!changed) return note("", `No finding would change in the ${plural(records, "validation record")}.`);
  const columns = [
    column("Label", (row) => h("strong", row.label)),
    numbers("Positives", (row) => row.positives),
    numbers("Removed", (row) => row.removed),
    numbers("Added", (row) => row.added),
    numbers("Sensitivity", ...shift("sensitivity")),
    numbers("Precision", ...shift("precision")),
  ];
  const rows = labels
    .filter((row) => row.removed || row.added)
    .sort((a, b) => b.removed + b.added - a.removed - a.added);
  return [
    note(
      "warn",
      h("strong", `${whole(changed)} of ${plural(records, "validation record")} (${percent(changed / records)})`),
      " would get other findings.",
    ),
    table("Changes for each label", columns, rows),
  ];
}

function contradictions({ records, contradicted, rules, unknown_labels: unknown }, lines) {
  const example = ({ record, labels, measurements }) => [
    h("code", record),
    ` ${plain([labels, plain(measurements) || []].flat())}`,
  ];
  const columns = [
    column("Rule", (row) =>
      disclosure(h("code", lines[row.line - 1]), hint("For example:"), bullets(row.examples.map(example))),
    ),
    numbers("Line", (row) => row.line),
    numbers("Records", (row) => row.contradicted),
  ];
  const broken = rules.filter((row) => row.contradicted).sort((a, b) => b.contradicted - a.contradicted);
  return [
    note(
      contradicted ? "warn" : "",
      `The labels of ${whole(contradicted)} of ${plural(records, "record")} break these rules.`,
    ),
    broken.length > 0 && table("Broken rules", columns, broken),
    unknown.length > 0 && hint(`Not in this label set, and so taken as unknown: ${unknown.join(", ")}.`),
  ];
}
