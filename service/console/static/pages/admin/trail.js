import { h } from "../../lib/dom.js";
import { moment, plain, words } from "../../lib/format.js";
import { field, input, select, values } from "../../lib/forms.js";
import { empty, heading, slot } from "../../lib/parts.js";
import { link, remember } from "../../lib/router.js";
import { column, paged, table } from "../../lib/tables.js";

const KINDS = [
  ["", "Anything"],
  ["key", "Keys"],
  ["model", "Models"],
  ["rule_set", "Rule sets"],
  ["defaults", "Defaults"],
  ["dataset", "Datasets"],
  ["recording", "Recordings"],
  ["diagnosis", "Diagnoses"],
];

function subject({ action, subject: name, details }) {
  const href = { model: link`/models/${name}`, rule_set: link`/rules/${name}` }[action.split(".")[0]];
  return href ? h("a", { href }, name) : h("span", { title: name }, details.name ?? name);
}

function particulars({ details: { name: _, ...details } }) {
  const shown = (name, value) => (name.endsWith("_at") ? moment(value) : plain(value));
  const given = Object.entries(details).filter(([, value]) => plain(value));
  return given.map(([name, value]) => h("div", h("span.quiet", `${words(name)}: `), shown(name, value)));
}

const COLUMNS = [
  column("When", (event) => moment(event.created_at)),
  column("Who", (event) => event.author),
  column("What", (event) => words(event.action.replace(".", " "))),
  column("Subject", subject),
  column("Details", particulars),
];

export async function trailPage({ choices }) {
  const list = slot();
  const draw = (events) => (events.length ? table("Events", COLUMNS, events) : empty("No event matches"));
  const load = () => list.show(() => paged("/audit-trail", values(filters), draw));
  function filter() {
    remember({ action: null, subject: null, author: null, ...values(filters) });
    load();
  }
  const filters = h(
    "div.fields.filters",
    { onchange: filter },
    field("About", select("action", KINDS, choices.action)),
    field("Subject", input("subject", { type: "search", value: choices.subject, placeholder: "Such as starter" })),
    field("Who", input("author", { type: "search", value: choices.author, placeholder: "A key's name" })),
  );
  await load();
  return [
    heading("Audit trail", { about: "Who changed keys, models, rule sets or defaults, or deleted data." }),
    h("section.card", filters, list),
  ];
}
