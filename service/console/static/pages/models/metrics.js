// A report of metrics, whether from a model's card or from an evaluation.

import { h } from "../../lib/dom.js";
import { capital, figure, plural, significant, whole } from "../../lib/format.js";
import { button, hint, note, tiles } from "../../lib/parts.js";
import { column, numbers, table } from "../../lib/tables.js";

export const SPLITS = { test: "test split", val: "validation split", train: "training split", all: "whole dataset" };
export const HEADLINES = ["macro_auc", "map", "macro_f1", "of1", "subset_accuracy", "challenge_score"];
export const PER_LABEL = {
  auc: "AUC",
  average_precision: "AP",
  sensitivity: "Sensitivity",
  specificity: "Specificity",
  precision: "Precision",
  f1: "F1",
};
const FEW = 20;

/** `mAP` keeps its small first letter. */
export const metricTitle = (title) => (/^.[A-Z]/.test(title) ? title : capital(title));

export function overallTiles(report, titles) {
  const value = (name) => [
    figure(report[name]),
    report.intervals?.[name] && h("small.below", report.intervals[name].map((end) => figure(end)).join(" to ")),
  ];
  const headlines = HEADLINES.map((name) => [metricTitle(titles[name]), name in report && value(name)]);
  return tiles([...headlines, ["Calibration error", report.calibration_error != null && value("calibration_error")]]);
}

/** Each group is beside everyone on the same labels, since a group has enough positives of only some. */
export function groupTable({ groups = {} }) {
  const rows = Object.entries(groups).map(([name, group]) => ({ name, ...group }));
  const beside = (title, metric) =>
    numbers(
      title,
      (row) => row[metric],
      (value, { everyone }) => [figure(value), h("small", `everyone ${figure(everyone[metric])}`)],
    );
  const columns = [
    column("Group", (row) => capital(row.name)),
    numbers("Records", (row) => row.records),
    numbers("Labels scored", (row) => row.labels),
    beside("Macro AUC", "macro_auc"),
    beside("Macro F1", "macro_f1"),
  ];
  return rows.length > 0 && h("div.narrow", table("By sex and age", columns, rows));
}

export function reportNotes({
  split,
  records,
  refused,
  seen_in_training: seen,
  intervals,
  labels_the_model_lacks: lacking,
}) {
  const unfit = Object.values(refused).reduce((sum, count) => sum + count, 0);
  return [
    hint(
      `On ${plural(records, "record")} of the ${SPLITS[split]}${unfit ? `, without ${whole(unfit)} that could not be diagnosed` : ""}.`,
      split === "val" && " The thresholds were chosen on these records, which flatters them.",
      intervals && " The ranges are 95% intervals.",
      lacking.length > 0 && ` The model lacks ${lacking.join(", ")}.`,
    ),
    split !== "val" &&
      seen > 0 &&
      note("warn", `The model has seen ${whole(seen)} of these records in training, so these figures flatter it.`),
  ];
}

/** With a `card`, it has the names and thresholds, and a click on a label calls `choose`. */
export function labelTable(report, card, choose) {
  const terms = new Map(card?.terms.map((term) => [term.label, term.name]));
  const rows = Object.entries(report.labels).map(([label, figures]) => ({ label, ...figures }));
  const name = ({ label }) =>
    card
      ? [
          button(label, () => choose(label), { class: "link" }),
          terms.get(label) !== label && h("small", terms.get(label)),
        ]
      : h("strong", label);
  const columns = [
    column("Label", name, (row) => row.label),
    numbers(
      "Positives",
      (row) => row.positives,
      (count) => h("span", { class: count < FEW ? "few" : null }, whole(count)),
    ),
    ...Object.entries(PER_LABEL).map(([metric, title]) =>
      numbers(
        title,
        (row) => row[metric],
        (value) => figure(value),
      ),
    ),
    card && numbers("Threshold", (row) => card.thresholds[row.label], significant),
  ];
  return [
    table("Metrics for each label", columns, rows, { sortable: true }),
    rows.some((row) => row.positives < FEW) &&
      hint(h("span.few", "Marked"), ` labels have fewer than ${FEW} positives, so their figures are rough.`),
  ];
}
