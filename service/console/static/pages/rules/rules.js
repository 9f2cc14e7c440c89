// One rule set: its editor, and beside it what the draft means and would do.

import { all, get, may, path, post, request } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ask, field, fields, form, input, select, submit } from "../../lib/forms.js";
import { announce, badge, button, cardWith, heading } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { tabs } from "../../lib/tabs.js";
import { defaultBadges, defaultButton } from "../defaults.js";
import { inactiveNote, stateBadge, versionsPanel } from "../versions.js";
import { changesPanel } from "./changes.js";
import { editor } from "./editor.js";
import { exclusionsPanel } from "./exclusions.js";
import { impactPanel } from "./impact.js";

/** Unsaved text by the version that it started from. It outlasts a look at another page, and a session. */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
addEventListener("signed-out", () => drafts.clear());

export async function rulesPage({ args: [asked], choices }) {
  const open = (reference) => request("GET", path`/rule-sets/${reference}`);
  const lists = ["/rule-sets", "/models", "/defaults"].map((call) => all(call));
  const [named, heads, models, defaults] = await Promise.all([asked && open(asked), ...lists]);
  const usual = defaults.find((row) => row.task === "ecg");
  asked ??= usual.rule_set === "none" ? heads[0].name : usual.rule_set;
  // A bare name opens its latest version, since an edit of an earlier one would undo what waits.
  const latest = heads.find((head) => head.name === asked)?.latest_version;
  const atHand = named && (!latest || named.body.version === latest);
  const { body: saved, tag } = atHand ? named : await open(latest ? `${asked}@${latest}` : asked);
  const { name, reference, version } = saved;
  const editing = may("rules");
  const series = {
    call: path`/rule-sets/${name}`,
    name,
    active: saved.active_version,
    verb: "Activate",
    mayActivate: editing,
    tag,
  };

  const unsaved = badge("Unsaved changes", "warn");
  const saving = form(
    save,
    fields(
      field("What changed, and why", input("note", { maxlength: 2000 })),
      submit(`Save as version ${saved.latest_version + 1}`),
      button("Discard changes", discard),
    ),
  );
  const text = editor(drafts.get(reference) ?? saved.text, editing, { edited, settled: () => follow() });

  function discard() {
    ask(
      "Discard your changes?",
      h("p", `The text goes back to that of ${reference}.`),
      "Discard",
      () => text.replace(saved.text),
      null,
      "danger",
    );
  }

  function edited(draft) {
    unsaved.hidden = saving.hidden = draft === saved.text;
    if (draft === saved.text) drafts.delete(reference);
    else drafts.set(reference, draft);
  }

  async function save({ note }) {
    const body = { name, text: text.value(), note };
    const { body: made } = await request("POST", "/rule-sets", { body, headers: { "If-Match": series.tag } }).catch(
      overtaken,
    );
    drafts.delete(reference);
    announce(`Saved as ${made.reference}. It is not active yet.`);
    await go(link`/rules/${name}?tab=Changes`);
  }

  /** Someone else has saved meanwhile. The draft stays, and the user sees what it would undo. */
  async function overtaken(problem) {
    if (problem.code !== "rule_set_changed") throw problem;
    const newest = await get(path`/rule-sets/${name}@${problem.latest_version}`);
    drafts.set(newest.reference, text.value());
    if (newest.reference !== reference) drafts.delete(reference);
    announce(
      `Not saved: ${name} has changed meanwhile. Your draft is now beside ${newest.reference}, by ${newest.author}. Check it, then save again.`,
      "bad",
    );
    go(link`/rules/${name}?tab=Changes&baseline=${newest.reference}`);
    throw new DOMException("Overtaken.", "AbortError");
  }

  const active = `${name}@${series.active}`;
  const context = { text, heads, models, usual, active, choices };
  const versions = () => versionsPanel(series, (row) => link`/rules/${row.reference}?tab=Versions`);
  const panels = editing && {
    Exclusions: exclusionsPanel(context),
    Impact: impactPanel(context),
    Changes: changesPanel(context),
  };
  const side = tabs("About these rules", { ...panels, Versions: versions }, choices.tab);
  const follow = () => side.isConnected && side.current !== "Versions" && side.open(side.current);
  edited(text.value());
  await side.ready;

  const usage = defaults.some((row) => row.rule_set.split("@")[0] === name)
    ? defaultBadges(defaults, "rule_set", [reference, version === series.active && name])
    : badge("Used only where it is named");
  const chooser = select(
    null,
    heads.map((head) => head.name),
    name,
    { "aria-label": "Rule set", onchange: () => go(link`/rules/${chooser.value}`) },
  );
  return [
    heading("Rules", {
      about: "Which findings can stand together. A change needs no retraining.",
      actions: [
        chooser,
        defaultButton(
          defaults,
          "rule_set",
          series,
          defaults.map((row) => row.task),
        ),
        editing && button("New rule set", () => create(heads, text.value())),
      ],
    }),
    inactiveNote(series, version),
    h(
      "div.rules",
      cardWith([reference, stateBadge(series, version), usage, unsaved], null, text, saving),
      h("section.card", side),
    ),
  ];
}

function create(heads, shown) {
  const name = input("name", { required: true, maxlength: 64 });
  // The API would take a name that exists for its next version.
  name.oninput = () =>
    name.setCustomValidity(heads.some((head) => head.name === name.value.trim()) ? "A rule set has this name." : "");
  const content = [
    field("Name", name, "Letters, digits, dots, dashes and underscores."),
    field(
      "Start from",
      select("from", [
        ["", "No rules"],
        ["shown", "The rules in the editor"],
      ]),
    ),
  ];
  const send = (given) => post("/rule-sets", { name: given.name, text: given.from ? shown : "# One rule a line.\n" });
  ask("New rule set", content, "Create", send, (made) => go(link`/rules/${made.name}`));
}
