// Choices that several pages offer.

import { all, may, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { field, number, options, select } from "../lib/forms.js";
import { attempt } from "../lib/parts.js";

/** Every version of these names, newest first. */
export const versionChoices = (heads) =>
  heads.flatMap(({ name, latest_version: latest, active_version: active }) =>
    Array.from({ length: latest }, (_, back) => latest - back).map((version) => [
      `${name}@${version}`,
      `${name}@${version}${version === active && latest > 1 ? " (active)" : ""}`,
    ]),
  );

export const modelField = (heads, { name = "model", label = "Model", first = [["", "Default"]], chosen } = {}) =>
  field(label, select(name, [...first, ...versionChoices(heads)], chosen));

export const ruleSetField = (heads) =>
  field("Rule set", select("rule_set", [["", "Default"], ...versionChoices(heads), ["none", "No rules"]]));

export const baselineField = (heads, chosen) =>
  field("Compare with", select("baseline", [...versionChoices(heads), ["none", "No rules"]], chosen));

export const signalFields = () => [
  field("Sampling rate (Hz)", number("sampling_rate_hz", { min: 0, placeholder: "From the file" })),
  field("Unit", select("unit", [["", "From the file"], ["uV", "µV"], "mV", "V"])),
];

export const labelSetChoices = (sets) =>
  sets.map((set) => [set.id, `${set.name} (${plural(set.labels.length, "label")})`]);

/** A dataset, and one of its label sets: the newest, unless `chosen` names one. `changed` gets the dataset. */
export async function dataFields(chosen = {}, { optional = false, labelled = true, changed } = {}) {
  const datasets = may("train", "rules") ? await all("/datasets") : [];
  const choices = datasets.map(({ id, name }) => [id, name]);
  const dataset = select("dataset", optional ? [["", "None"], ...choices] : choices, chosen.dataset, {
    onchange: attempt(follow),
  });
  const labelSet = select("label_set", []);
  async function follow() {
    const id = dataset.value;
    fill(labelSet);
    const sets = id && labelled ? await all(path`/datasets/${id}/label-sets`) : [];
    if (id !== dataset.value) return;
    fill(
      labelSet,
      sets.length ? options(labelSetChoices(sets.reverse()), chosen.label_set) : h("option", { value: "" }, "None"),
    );
    labelSet.disabled = !sets.length;
    changed?.(datasets.find((other) => other.id === id));
  }
  await follow();
  return { datasets, fields: [field("Dataset", dataset), labelled && field("Label set", labelSet)] };
}
