// The audit queue: each suspect record with its trace, to accept or reject its correction.

import { get, path, post, put, url } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { capital, figure, plural, whole } from "../../lib/format.js";
import { ask, field, input, select } from "../../lib/forms.js";
import { announce, attempt, badge, button, empty, facts, heading, hint, linkButton } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { storedView } from "../diagnose/trace.js";
import { showLabelSet } from "./labels.js";

const BATCH = 50;
const LISTS = { undecided: "To review", accepted: "Accepted", rejected: "Rejected", all: "All records" };
const TONES = { accepted: "good", rejected: "bad" };
const corrects = (entry) => entry.given.join("\n") !== entry.suggested.join("\n");

export async function auditPage({ args: [id], choices: { show = "undecided" }, signal }) {
  const call = path`/audits/${id}`;
  const [job, first] = await Promise.all([get(path`/jobs/${id}`), get(`${call}/entries`, { show, limit: BATCH })]);
  const datasetCall = path`/datasets/${job.dataset}`;
  const [dataset, labelSet] = await Promise.all([
    get(datasetCall),
    get(`${datasetCall}/label-sets/${job.spec.data.label_set}`),
  ]);
  const [list, decision, recording, counts] = [
    h("ol.queue"),
    h("div.stack.close"),
    h("div"),
    h("span", { role: "status" }),
  ];
  const [entries, tally] = [first.items, first.corrections];
  const belongs = (entry) => show === "all" || (entry.verdict ?? "undecided") === show;
  let terms = new Map();
  let [current, total, busy] = [entries[0], first.total, false];

  async function loadMore() {
    // An entry that was judged stays in view, but has left the list that the service pages.
    const page = await get(`${call}/entries`, { show, limit: BATCH, offset: entries.filter(belongs).length });
    entries.push(...page.items.filter((entry) => !entries.some((held) => held.rank === entry.rank)));
    total = page.items.length < BATCH ? entries.length : page.total + entries.filter((entry) => !belongs(entry)).length;
    draw();
  }

  async function step(by) {
    if (by > 0 && current === entries.at(-1) && entries.length < total) await loadMore();
    open(entries[entries.indexOf(current) + by] ?? current);
  }

  async function judge(verdict) {
    const entry = current;
    if (busy || !corrects(entry)) return;
    busy = true;
    await put(`${call}/verdicts/${entry.rank}`, { verdict }).finally(() => (busy = false));
    tally[entry.verdict ?? "undecided"]--;
    tally[verdict ?? "undecided"]++;
    entry.verdict = verdict;
    await (verdict && entry === current ? step(1) : draw());
  }

  function open(entry) {
    if (entry !== current || !recording.firstChild) fill(recording, storedView(dataset, entry.record));
    current = entry;
    draw();
    const row = list.children[entries.indexOf(entry)];
    list.scrollTop = Math.min(
      row.offsetTop,
      Math.max(list.scrollTop, row.offsetTop + 2 * row.offsetHeight - list.clientHeight),
    );
  }

  function draw() {
    fill(
      counts,
      `${whole(tally.undecided)} to review · ${whole(tally.accepted)} accepted · ${whole(tally.rejected)} rejected`,
    );
    finish.disabled = !tally.accepted;
    if (!current) return;
    const row = (entry) =>
      button(
        [
          h("span", entry.record),
          entry.verdict && badge(capital(entry.verdict), TONES[entry.verdict]),
          h("small", change(entry)),
        ],
        () => open(entry),
        { "aria-current": entry === current, tabindex: entry === current ? 0 : -1 },
      );
    fill(
      list,
      entries.map((entry) => h("li", row(entry))),
      entries.length < total && h("li", button("Show more", attempt(loadMore), { class: "link" })),
    );
    fill(
      decision,
      entryView(current, terms, (verdict) => attempt(() => judge(verdict))),
    );
  }

  function makeLabelSet() {
    const content = [
      h(
        "p",
        `It is ${labelSet.name} with ${plural(tally.accepted, "accepted correction")}. ${labelSet.name} stays as it is.`,
      ),
      field("Name", input("name", { value: `${labelSet.name}, corrected`, required: true, maxlength: 200 })),
    ];
    function done(made) {
      announce(`The label set ${made.name} is saved, with ${plural(made.corrected, "correction")}.`);
      showLabelSet(dataset.id, made.id);
    }
    ask(
      "Make a label set",
      content,
      "Save the label set",
      ({ name }) => post(`${call}/accept`, { name, records: "accepted" }),
      done,
    );
  }

  const shortcuts = {
    a: () => judge("accepted"),
    r: () => judge("rejected"),
    u: () => judge(null),
    j: () => step(1),
    k: () => step(-1),
  };
  function press(event) {
    const key = event.key.toLowerCase();
    const elsewhere = event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog, input, select");
    // A key that is held down must not judge records that nobody has seen.
    if (current && !elsewhere && !(event.repeat && "ar".includes(key))) return shortcuts[key]?.();
  }
  addEventListener("keydown", attempt(press), { signal });

  const finish = button("Make a label set", makeLabelSet, { class: "primary" });
  const chooser = select(null, Object.entries(LISTS), show, {
    onchange: () => go(link`/audits/${id}?show=${chooser.value}`),
  });
  if (current) open(current);
  else draw();
  // The labels' full names come with a report that can take a second, and the codes will do until then.
  const name = ({ label_set: { labels } }) => {
    terms = new Map(Object.entries(labels));
    draw();
  };
  get(`${datasetCall}/report`, { label_set: labelSet.id, limit: 0 }).then(name, (problem) =>
    announce(problem.detail, "bad"),
  );
  const nothing =
    show === "undecided"
      ? empty("Nothing to review", "Every correction that this audit suggests has a verdict.")
      : empty(`No correction is ${show}`);
  return [
    heading(`Audit of “${labelSet.name}”`, {
      within: [dataset.name, link`/datasets/${dataset.id}?tab=Audits`],
      about: counts,
      actions: [linkButton("Download as CSV", url(`${call}/export`), { download: "" }), finish],
    }),
    h(
      "div.audit",
      h("section.card", field("Show", chooser), current && list),
      h("section.card", current ? [decision, recording] : nothing),
    ),
  ];
}

const missingFrom = (these, those) => these.filter((label) => !those.includes(label));

const change = ({ given, suggested }) =>
  [
    ...missingFrom(given, suggested).map((label) => `− ${label}`),
    ...missingFrom(suggested, given).map((label) => `+ ${label}`),
  ].join(", ") || "no change";

function entryView(entry, terms, judge) {
  const { given, suggested, verdict } = entry;
  const chips = (labels, others, tag) =>
    h(
      "span.together",
      labels.length
        ? labels.map((label) => h(`${others.includes(label) ? "span" : tag}.chip`, terms.get(label)?.name ?? label))
        : "No labels",
    );
  const choice = (text, value, key) =>
    button([text, h("kbd", { "aria-hidden": true }, key)], judge(value), {
      "aria-keyshortcuts": key,
      "aria-pressed": value && verdict === value,
      class: TONES[value],
    });
  return [
    h(
      "header.toolbar",
      h(
        "div",
        h("h2", entry.record),
        hint(`Rank ${whole(entry.rank)} · score ${figure(entry.score, 2)} · J and K move through the list`),
      ),
      corrects(entry) &&
        h(
          "div.actions",
          verdict && choice("Undo", null, "U"),
          choice("Reject", "rejected", "R"),
          choice("Accept", "accepted", "A"),
        ),
    ),
    facts([
      ["Labelled as", chips(given, suggested, "del")],
      ["Suggested", corrects(entry) && chips(suggested, given, "ins")],
      ["Why", entry.reason],
    ]),
  ];
}
