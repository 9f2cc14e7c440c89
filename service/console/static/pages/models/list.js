import { all, formData, get, may, path, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { MISSING, figure } from "../../lib/format.js";
import { ask, field, input } from "../../lib/forms.js";
import { button, heading, hint, linkButton } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { column, numbers, paged, table } from "../../lib/tables.js";
import { defaultBadges } from "../defaults.js";

function upload() {
  const content = [
    field("Bundle", input("file", { type: "file", required: true }), "A zip of a model's files, as Download gives it."),
    field("Model name", input("name", { required: true, maxlength: 64 }), "A name that exists gets a new version."),
    field("Note", input("note")),
  ];
  ask(
    "Upload a model",
    content,
    "Upload",
    (given) => post("/models", formData(given)),
    (made) => go(link`/models/${made.reference}`),
  );
}

export async function modelsPage() {
  const defaults = await all("/defaults");
  const version = (name, number) => h("a", { href: link`/models/${name}@${number}` }, `Version ${number}`);
  const usedAs = (name) => defaults.map(({ model }) => model).filter((model) => model.split("@")[0] === name);
  const score = (title, metric) =>
    numbers(
      title,
      ({ card }) => (card.metrics.test ?? card.metrics.val)?.[metric],
      (value, { card }) => [figure(value), !card.metrics.test && value != null && h("small", "validation")],
    );
  const columns = [
    column("Name", ({ name }) =>
      h("span.together", h("a", { href: link`/models/${name}` }, name), defaultBadges(defaults, "model", usedAs(name))),
    ),
    column("Active", (row) => version(row.name, row.version)),
    column("Newer", (row) => (row.latest_version > row.version ? version(row.name, row.latest_version) : MISSING)),
    column("Task", (row) => row.task.toUpperCase()),
    column("Method", (row) => row.card.training.method),
    numbers("Labels", (row) => row.card.terms.length),
    score("Macro AUC", "macro_auc"),
    score("mAP", "map"),
  ];
  const withCard = async (head) => ({ ...head, ...(await get(path`/models/${head.name}`)) });
  const list = await paged("/models", {}, async (heads) =>
    table("Models", columns, await Promise.all(heads.map(withCard))),
  );
  const actions = may("train") && [
    button("Upload a model", upload),
    linkButton("Train a model", "#/jobs/new?kind=train", { class: "primary" }),
  ];
  return [
    heading("Models", { actions }),
    h(
      "section.card",
      list,
      hint("Each figure is the active version's on its own test split, so two models' figures need not be comparable."),
    ),
  ];
}
