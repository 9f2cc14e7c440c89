// Two models side by side: by their cards, or as a `compare` job found them on the same records.

import { capabilities, get, may, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { MISSING, figure, plural, signed, whole } from "../../lib/format.js";
import { bullets, card, disclosure, empty, heading, hint, linkButton, note } from "../../lib/parts.js";
import { link } from "../../lib/router.js";
import { column, numbers, table } from "../../lib/tables.js";
import { labelCurves } from "./curves.js";
import { HEADLINES, PER_LABEL, SPLITS, metricTitle } from "./metrics.js";

const COMPARED = ["auc", "sensitivity", "precision", "f1"];
const difference = (value, base) => (value == null || base == null ? null : value - base);

function shift(change, decided = true) {
  if (change == null) return MISSING;
  return Math.abs(change) < 0.0005
    ? h("span.quiet", "same")
    : h("span", { class: decided && (change > 0 ? "better" : "worse") }, signed(change));
}

/** Each row has a `name`, the `model`'s and the `baseline`'s figure, and perhaps the difference's `interval`. */
function overallTable(rows, model, baseline, titles) {
  const change = (row) =>
    shift(difference(row.model, row.baseline), !row.interval || row.interval[0] * row.interval[1] > 0);
  const columns = [
    column("Figure", (row) => metricTitle(titles[row.name] ?? row.name)),
    numbers(
      model,
      (row) => row.model,
      (value) => figure(value),
    ),
    numbers(
      baseline,
      (row) => row.baseline,
      (value) => figure(value),
    ),
    numbers("Difference", (row) => row, change),
    rows.some((row) => row.interval) &&
      numbers(
        "95% interval",
        (row) => row.interval,
        (ends) => (ends?.every((end) => end != null) ? ends.map(signed).join(" to ") : MISSING),
      ),
  ];
  return h("div.narrow", table("Overall", columns, rows));
}

/** Each row has a `label`, the `model`'s and the `baseline`'s figures, and perhaps what was `gained` and `lost`. */
function labelTable(rows) {
  const scored = rows.some((row) => row.model);
  const compared = (name) =>
    numbers(
      PER_LABEL[name],
      (row) => difference(row.model?.[name], row.baseline?.[name]),
      (change, row) => [figure(row.model?.[name]), change != null && h("small", shift(change))],
    );
  const columns = [
    column(
      "Label",
      (row) => h("strong", row.label),
      (row) => row.label,
    ),
    scored && numbers("Positives", (row) => row.model?.positives),
    ...("gained" in rows[0]
      ? [numbers("Findings gained", (row) => row.gained), numbers("Findings lost", (row) => row.lost)]
      : []),
    ...(scored ? COMPARED.map(compared) : []),
  ];
  return [
    table("Each label", columns, rows, { sortable: true }),
    scored &&
      hint("Under each figure is its difference from the baseline, which is what a click on the title sorts by."),
  ];
}

const has = (card) => (term) => card.terms.some(({ label }) => label === term.label);
export const labelsOnlyIn = (card, other) => card.terms.filter((term) => !has(other)(term)).map((term) => term.label);
const onlyIn = (reference, labels) => labels.length > 0 && note("warn", `Only ${reference} has ${labels.join(", ")}.`);

export function pairedView(
  { model, baseline, split, records, left_out: leftOut, changed, overall, labels, ...only },
  titles,
) {
  const rows = Object.entries(labels).map(([label, row]) => ({ label, ...row }));
  const change = ({ record, gained, lost }) => [
    h("code", record),
    " ",
    [...gained.map((label) => `+ ${label}`), ...lost.map((label) => `− ${label}`)].join(", "),
  ];
  return [
    hint(
      `On the same ${plural(records, "record")} of the ${SPLITS[split]}.`,
      leftOut.seen_in_training > 0 &&
        ` ${whole(leftOut.seen_in_training)} that a model has seen in training are left out.`,
    ),
    onlyIn(model, only.only_in_model),
    onlyIn(baseline, only.only_in_baseline),
    Object.keys(overall).length > 0 &&
      overallTable(
        Object.entries(overall).map(([name, row]) => ({ name, ...row })),
        model,
        baseline,
        titles,
      ),
    changed.count > 0 &&
      disclosure(`Records whose findings differ: ${whole(changed.count)}`, bullets(changed.items.map(change))),
    rows.length > 0 && labelTable(rows),
  ];
}

export async function comparisonPage({ args, choices }) {
  const [{ metrics: titles }, model, baseline] = await Promise.all([
    capabilities(),
    ...args.map((asked) => get(path`/models/${asked}`)),
  ]);
  const [ours, theirs] = [model.card, baseline.card];
  const shared = ours.terms.filter(has(theirs));
  const split = ["test", "val"].find((name) => ours.metrics[name] && theirs.metrics[name]);
  const [first, second] = [ours.metrics[split], theirs.metrics[split]];
  const isFair = ["data", "labels"].every((name) => ours.hashes[name] === theirs.hashes[name]);
  const rows = split
    ? shared.map(({ label }) => ({ label, model: first.labels[label], baseline: second.labels[label] }))
    : [];
  const run =
    may("train") &&
    linkButton(
      "Run both on one dataset",
      link`/jobs/new?kind=compare&model=${model.reference}&baseline=${baseline.reference}`,
      { class: "primary" },
    );
  return h(
    "div.stack",
    { class: !isFair && "incomparable" },
    heading(`${model.reference} beside ${baseline.reference}`, {
      within: [model.reference, link`/models/${model.reference}`],
      actions: run,
    }),
    !isFair &&
      note(
        "warn",
        h("strong", "They were scored on different records or labels. "),
        "These figures cannot say which is better. Running both on one dataset can.",
      ),
    onlyIn(model.reference, labelsOnlyIn(ours, theirs)),
    onlyIn(baseline.reference, labelsOnlyIn(theirs, ours)),
    card(
      split ? `On ${isFair ? "the" : "each one's"} ${SPLITS[split]}` : "Overall",
      split
        ? overallTable(
            HEADLINES.filter((name) => name in first).map((name) => ({
              name,
              model: first[name],
              baseline: second[name],
            })),
            model.reference,
            baseline.reference,
            titles,
          )
        : empty("One of them has no metrics of its own"),
    ),
    shared.length > 0 &&
      card("Curves", await labelCurves([model.reference, baseline.reference], shared, choices.label)),
    rows.length > 0 && card("Each label", labelTable(rows)),
  );
}
