// The form that submits a job.

import { Problem, all, capabilities, post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { checkbox, field, fields, form, input, number, options, select, submit } from "../../lib/forms.js";
import { empty, heading, linkButton } from "../../lib/parts.js";
import { go, link, refresh, remember } from "../../lib/router.js";
import { dataFields, modelField, ruleSetField } from "../choices.js";
import { KINDS } from "./status.js";

const ABOUT = {
  train:
    "Trains a model on a label set. The first version of a name is active at once, and later ones wait to be promoted.",
  experiment: "Trains each method under each kind of label noise, and compares them. It keeps no model.",
  audit: "Finds the records whose labels are likeliest to be wrong, from networks that never saw them.",
  evaluate: "Scores a model on a label set, by the very diagnoses that it would give.",
  compare: "Runs two models on the same records, and shows where they differ and by how much.",
  predict: "Diagnoses every record of a dataset, for you to download.",
};
const SPLITS = [
  ["", "Automatic"],
  ["test", "Test"],
  ["val", "Validation"],
  ["train", "Training"],
  ["all", "All records"],
];
const OPTION = "option:";

const words = (text = "") => text.split(/[\s,;]+/).filter(Boolean);
const count = (name, attributes) => number(name, { step: 1, min: 1, placeholder: "Automatic", ...attributes });

function readOptions(text = "") {
  const entries = text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [, name, value] = line.match(/^\s*(\w+)\s*[=:]\s*(.+?)\s*$/) ?? [];
      if (!name)
        throw new Problem({
          detail: `Write each task option as name = value, on a line of its own. "${line}" is not.`,
        });
      return [name, isNaN(value) ? value : Number(value)];
    });
  return Object.fromEntries(entries);
}

function toRequest(kind, { task_options: taskOptions, preset, ...given }) {
  const request = { kind, task_options: preset ? { preset } : taskOptions && readOptions(taskOptions) };
  for (const [name, value] of Object.entries(given)) {
    if (name.startsWith(OPTION)) (request.options ??= {})[name.slice(OPTION.length)] = Number(value);
    else request[name] = value;
  }
  if (kind !== "experiment") return request;
  const { more, methods, noise, seeds, ...rest } = request;
  const tuned = (more ?? "").split(/\s+/).filter(Boolean);
  return {
    ...rest,
    methods: [...methods, ...tuned],
    noise: words(noise),
    seeds: Array.from({ length: seeds }, (_, seed) => seed),
  };
}

function methodFields({ methods, default_method: first }) {
  const [own, advice] = [h("div.contents"), h("span")];
  const method = select("method", Object.keys(methods), first, { onchange: follow });
  function follow() {
    const { options: tunable, rates } = methods[method.value];
    const control = (name, usual) =>
      typeof usual === "boolean"
        ? select(
            OPTION + name,
            [
              ["1", "true"],
              ["0", "false"],
            ],
            usual ? "1" : "0",
          )
        : number(OPTION + name, { min: 0, placeholder: usual });
    fill(
      advice,
      methods[method.value].needs_rules ? "It learns from the rule set." : "For labels that may be wrong, try robust.",
    );
    fill(
      own,
      Object.entries(tunable).map(([name, usual]) => field(name, control(name, usual))),
      rates.map((name) => field(name, number(OPTION + name, { min: 0, max: 1, required: true }))),
    );
  }
  follow();
  return [field("Method", method, advice), own];
}

export async function newJobPage({ choices }) {
  const kind = choices.kind in ABOUT ? choices.kind : "train";
  const trains = ["train", "experiment", "audit"].includes(kind);
  const taskOptions = h("textarea", {
    name: "task_options",
    rows: 3,
    spellcheck: "false",
    placeholder: "backbone = resnet50\nimage_size = 224",
  });
  const pictures = field(
    "Task options",
    taskOptions,
    "One name = value a line, such as backbone, weights, image_size, freeze or preset.",
  );
  const preset = select("preset", [["", "Automatic"]]);
  const ecgs = field("Preset", preset, "How much time to give the training, from the least to the most.");
  function changed(dataset) {
    pictures.hidden = taskOptions.disabled = dataset?.task === "ecg";
    ecgs.hidden = preset.disabled = !pictures.hidden;
  }
  const [offered, models, ruleSets, data] = await Promise.all([
    capabilities(),
    all("/models"),
    all("/rule-sets"),
    dataFields(choices, { labelled: kind !== "predict", changed }),
  ]);
  preset.append(...options(offered.ecg_presets));
  const title = heading("New job", { within: ["Jobs", "#/jobs"] });
  if (!data.datasets.length)
    return [
      title,
      h(
        "section.card.centred",
        empty("A job needs a dataset", "Create one and upload its records first."),
        linkButton("Go to Datasets", "#/datasets", { class: "primary" }),
      ),
    ];

  const epochs = field("Epochs", count("epochs"));
  const seed = field("Seed", count("seed", { min: 0, placeholder: "0" }));
  const model = () => modelField(models, { chosen: choices.model });
  const split = () => field("Split", select("split", SPLITS));
  const untold = Object.keys(offered.methods).filter((name) => !offered.methods[name].rates.length);
  const settings = {
    train: () => [
      fields(
        field("Model name", input("name", { required: true, maxlength: 64 }), "A name that exists gets a new version."),
        field("Note", input("note")),
      ),
      fields(methodFields(offered)),
      fields(
        modelField(models, {
          name: "init",
          label: "Start from",
          first: [
            ["", "Automatic"],
            ["none", "No model"],
          ],
        }),
        epochs,
        seed,
      ),
    ],
    experiment: () => [
      h(
        "fieldset",
        h("legend", "Methods"),
        untold.map((name) => checkbox(name, "methods", name, name === offered.default_method)),
      ),
      field(
        "Methods with settings",
        input("more", { placeholder: "dost:zeta=0.03/0.1/0.3 cdr:noise_rate=0.2" }),
        "With spaces between them. Values with slashes between them are searched.",
      ),
      field(
        "Label noise",
        input("noise", { value: "clean", required: true }),
        "Any of clean, natural, symmetric:0.4, pairflip:0.4 and contradiction:0.25, at any rate.",
      ),
      fields(
        field("Repeats", count("seeds", { value: 1, max: 100, required: true })),
        field("Folds", count("folds", { min: 2, placeholder: "The test split" })),
        epochs,
      ),
    ],
    audit: () => fields(field("Folds", count("folds", { min: 2 })), epochs, seed),
    evaluate: () => fields(model(), split()),
    compare: () =>
      fields(
        model(),
        modelField(models, {
          name: "baseline",
          label: "Baseline",
          first: [["", "The active version"]],
          chosen: choices.baseline,
        }),
        split(),
      ),
    predict: () => fields(model()),
  };

  const kinds = select(
    null,
    Object.keys(ABOUT).map((name) => [name, KINDS[name]]),
    kind,
  );
  kinds.onchange = () => {
    remember({ kind: kinds.value, dataset: job.elements.dataset.value, label_set: job.elements.label_set?.value });
    refresh();
  };
  const job = form(
    async (given) => go(link`/jobs/${(await post("/jobs", toRequest(kind, given))).id}`),
    field("Kind of job", kinds, ABOUT[kind]),
    fields(data.fields, ruleSetField(ruleSets)),
    settings[kind](),
    trains && [ecgs, pictures],
    h("div.actions", submit("Start the job")),
  );
  return [title, h("section.card.narrow", job)];
}
