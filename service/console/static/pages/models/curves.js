// Curves over the epochs, and over one label's thresholds.

import { get, path } from "../../lib/api.js";
import { chart, charts } from "../../lib/charts.js";
import { h } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { field, select } from "../../lib/forms.js";
import { empty, hint, slot } from "../../lib/parts.js";
import { remember } from "../../lib/router.js";

const DIAGONAL = [
  [0, 0],
  [1, 1],
];
const share = (title) => ({ title, range: [0, 1] });

export function trainingCurves(epochs) {
  const across = { title: "Epoch", counts: true, range: [1, epochs[0].epochs] };
  const curve = (title, axis, name) =>
    chart(title, across, { title: axis }, [{ points: epochs.map((epoch) => [epoch.epoch, epoch[name]]) }]);
  return charts(
    curve("Training loss", "Loss", "loss"),
    curve("Validation macro AUC", "AUC", "val_macro_auc"),
    curve("Validation mAP", "mAP", "val_map"),
  );
}

async function draw(references, label) {
  const found = await Promise.all(references.map((reference) => get(path`/models/${reference}/curves`, { label })));
  if (!found.some((curves) => curves.points.length))
    return empty("No curves for this label", "They need validation records both with it and without it.");
  const lines = (place, start = []) =>
    found.map(({ points, operating_point: at }, index) => ({
      name: references[index],
      points: [...start, ...points.map(place)],
      mark: at && place(at),
    }));
  const bins = found.map(({ calibration }, index) => ({
    name: references[index],
    points: calibration.map((bin) => [bin.predicted, bin.observed, bin.records]),
  }));
  const counts = found.map(
    ({ positives, negatives }, index) =>
      `${found.length > 1 ? `${references[index]}: ` : ""}${plural(positives, "positive")} and ${plural(negatives, "negative")}`,
  );
  return [
    charts(
      chart(
        "ROC",
        share("1 − specificity"),
        share("Sensitivity"),
        lines((point) => [1 - point.specificity, point.sensitivity], [[0, 0]]),
        DIAGONAL,
      ),
      chart(
        "Precision and recall",
        share("Sensitivity"),
        share("Precision"),
        lines((point) => [point.sensitivity, point.precision]),
      ),
      chart("Calibration", share("Predicted probability"), share("Observed share"), bins, DIAGONAL),
    ),
    hint(
      `On the validation split (${counts.join("; ")}), before rules and safeguards. The ring is at the label's threshold, and larger dots hold more records.`,
    ),
  ];
}

/** One label of these models at a time. `choose(label)` goes to another, and `tools(label)` stand beside it. */
export async function labelCurves(references, terms, first, tools = () => null) {
  const plots = slot("div.stack.close");
  const update = () => plots.show(() => draw(references, chooser.value));
  const onchange = () => {
    remember({ label: chooser.value });
    update();
  };
  const choices = terms.map(({ label, name }) => [label, name === label ? label : `${label}: ${name}`]);
  const chooser = select(null, choices, first, { onchange });
  await update();
  const element = h(
    "div.stack.close",
    h(
      "div.toolbar",
      field("Label", chooser),
      tools(() => chooser.value),
    ),
    plots,
  );
  function choose(label) {
    chooser.value = label;
    onchange();
    chooser.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  }
  return Object.assign(element, { choose });
}
