import { path, post, remove, session } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { ask, checkbox, dialog, field, input, select } from "../../lib/forms.js";
import { announce, attempt, badge, button, empty, heading, note } from "../../lib/parts.js";
import { column, controls, paged, table } from "../../lib/tables.js";

const ROLES = {
  diagnose: "diagnose recordings",
  train: "fill datasets, run jobs and promote models",
  rules: "edit and activate rules, set thresholds and look at datasets",
  admin: "all of that, and manage keys and defaults, and delete data",
};
const LIFETIMES = [
  ["", "Never"],
  ["1", "In a day"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
];
const DAY_MS = 86_400_000;

const state = (key) =>
  key.revoked_at ? "Revoked" : key.expires_at && new Date(key.expires_at) <= new Date() ? "Expired" : "Active";

export async function keysPage() {
  const columns = [
    column("Name", (key) => h("span.together", h("strong", key.name), key.id === session.id && badge("Yours", "busy"))),
    column("Roles", (key) => key.roles.join(", ")),
    column("State", (key) => badge(state(key), state(key) === "Active" && "good")),
    column("Created", (key) => [moment(key.created_at), h("small", key.author)]),
    column("Expires", (key) => (key.expires_at ? moment(key.expires_at) : "Never")),
    controls(
      (key) => state(key) === "Active" && button("Revoke", () => revoke(key), { "aria-label": `Revoke ${key.name}` }),
    ),
  ];
  const list = await paged("/keys", {}, (keys) =>
    keys.length
      ? table("Keys", columns, keys)
      : empty("No keys yet", "Give each person and each program a key of its own."),
  );

  function revoke(key) {
    const warning = h(
      "p",
      `It stops working at once, and ${key.id === session.id ? "you are" : "whoever uses it here is"} signed out. This cannot be undone.`,
    );
    const done = () => {
      announce(`The key ${key.name} is revoked.`);
      return list.load();
    };
    ask(`Revoke ${key.name}?`, warning, "Revoke", () => remove(path`/keys/${key.id}`), done, "danger");
  }

  function create() {
    const roles = Object.entries(ROLES).map(([role, what]) =>
      checkbox(h("span", h("strong", role), `: ${what}`), "roles", role, role === "diagnose"),
    );
    const content = [
      field(
        "Name",
        input("name", { required: true, maxlength: 200 }),
        "Whose it is. It is recorded as the author of what they change.",
      ),
      h("fieldset.lines", h("legend", "Roles"), roles),
      field("Expires", select("days", LIFETIMES)),
    ];
    const send = ({ days, ...key }) =>
      post("/keys", { ...key, expires_at: days && new Date(Date.now() + days * DAY_MS) });
    ask("New key", content, "Create", send, (issued) => (reveal(issued), list.load()));
  }

  return [heading("Keys", { actions: button("New key", create, { class: "primary" }) }), h("section.card", list)];
}

function reveal({ name, key }) {
  const text = input(null, { readonly: true, value: key, class: "secret", onfocus: () => text.select() });
  async function copy({ currentTarget: pressed }) {
    await navigator.clipboard.writeText(key);
    pressed.textContent = "Copied";
  }
  const buttons = h(
    "div.actions.end",
    navigator.clipboard && button("Copy", attempt(copy)),
    button("Done", () => element.close(), { class: "primary" }),
  );
  const element = dialog(
    `The key of ${name}`,
    note("warn", "Copy it now. It is never shown again."),
    field("Key", text),
    buttons,
  );
}
