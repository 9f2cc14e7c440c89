// The versions of a model or a rule set: their list, their history, and making one active.

import { request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { MISSING, moment } from "../lib/format.js";
import { ask, field, input } from "../lib/forms.js";
import { announce, attempt, badge, button, note } from "../lib/parts.js";
import { refresh } from "../lib/router.js";
import { column, controls, paged, table } from "../lib/tables.js";

/**
 * A `series` has the `call` of its name, that `name`, its `active` version, the `verb` for going forward,
 * whether the key `mayActivate`, and optionally the entity `tag` that it was read with and a
 * `caution(reference)` that gives what a user should know first.
 */
function activator(series, version, attributes) {
  if (!series.mayActivate || version === series.active) return null;
  const verb = version < series.active ? "Roll back to" : series.verb;
  const reference = `${series.name}@${version}`;
  const send = (given) =>
    request("PUT", `${series.call}/active`, { body: { version, ...given }, headers: { "If-Match": series.tag } });
  const done = () => {
    announce(`${reference} is active.`);
    return refresh();
  };
  const content = async () => [
    h(
      "p",
      `From the next diagnosis, it takes the place of ${series.name}@${series.active} wherever ${series.name} is used.`,
    ),
    await series.caution?.(reference),
    field("Reason", input("note", { maxlength: 2000 }), "Optional. It goes into the history."),
  ];
  const confirm = attempt(async () =>
    ask(`${verb} ${reference}?`, await content(), verb.replace(" to", ""), send, done),
  );
  return button(`${verb} version ${version}`, confirm, attributes);
}

export const stateBadge = (series, version) =>
  version === series.active
    ? badge("Active", "good")
    : badge(version > series.active ? "Not active" : "Earlier", version > series.active && "warn");

function versionList(series, address) {
  const columns = [
    column("Version", (row) =>
      h("span.together", h("a", { href: address(row) }, row.reference), stateBadge(series, row.version)),
    ),
    column("Saved", (row) => [moment(row.created_at), h("small", row.author)]),
    column("Note", (row) => row.note),
    controls((row) => activator(series, row.version)),
  ];
  return paged(`${series.call}/versions`, {}, (rows) => table("Versions", columns, rows));
}

function activationList(series) {
  const columns = [
    column("When", (row) => moment(row.created_at)),
    column("Made active", (row) => `Version ${row.version}`),
    column("In place of", (row) => (row.previous_version ? `Version ${row.previous_version}` : MISSING)),
    column("By", (row) => row.author),
    column("Reason", (row) => row.note),
  ];
  return paged(`${series.call}/history`, {}, (rows) => table("History", columns, rows));
}

export async function versionsPanel(series, address) {
  const [versions, history] = await Promise.all([versionList(series, address), activationList(series)]);
  return [versions, h("h2", "History"), history];
}

/** Above a version that is not the active one. */
export function inactiveNote(series, version, more) {
  const standing = h(
    "span",
    `This is version ${version} of ${series.name}. Version ${series.active} is the active one.`,
  );
  return (
    version !== series.active &&
    note("warn with-action", standing, h("div.actions", more, activator(series, version, { class: "primary" })))
  );
}
