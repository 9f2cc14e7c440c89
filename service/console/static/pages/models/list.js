import { all, formData, may, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ask, field, input } from "../../lib/forms.js";
import { badge, button, heading, linkButton } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { column, paged, table } from "../../lib/tables.js";

export const defaultBadges = (defaults, ...references) =>
  defaults.filter(({ model }) => references.includes(model)).map(({ task }) => badge(`Default for ${task.toUpperCase()}`, "busy"));

function upload() {
  const content = [
    field("Bundle", input("file", { type: "file", required: true }), "A zip of a model's files, as Download gives it."),
    field("Model name", input("name", { required: true, maxlength: 64 }), "A name that exists gets a new version."),
    field("Note", input("note")),
  ];
  ask("Upload a model", content, "Upload", (given) => post("/models", formData(given)), (made) => go(link`/models/${made.reference}`));
}

export async function modelsPage() {
  const defaults = await all("/defaults");
  const version = (name, number) => h("a", { href: link`/models/${`${name}@${number}`}` }, `${name}@${number}`);
  const pinned = (name) => defaults.map(({ model }) => model).filter((model) => model.startsWith(`${name}@`));
  const columns = [
    column("Name", ({ name }) => h("span.together", h("a", { href: link`/models/${name}` }, name), defaultBadges(defaults, name, ...pinned(name)))),
    column("Active", (head) => version(head.name, head.active_version)),
    column("Latest", (head) => h("span.together", version(head.name, head.latest_version), head.latest_version > head.active_version && badge("Not active", "warn"))),
  ];
  const actions = may("train") && [button("Upload a model", upload), linkButton("Train a model", "#/jobs/new?kind=train", { class: "primary" })];
  return [heading("Models", { actions }), h("section.card", await paged("/models", {}, (heads) => table("Models", columns, heads)))];
}
