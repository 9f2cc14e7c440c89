// One version of a model.

import { all, capabilities, get, may, path, url } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { capital, moment, plain, plural, words } from "../../lib/format.js";
import { ask, field, select } from "../../lib/forms.js";
import { bullets, button, empty, facts, heading, linkButton, note } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { tabs } from "../../lib/tabs.js";
import { versionChoices } from "../choices.js";
import { defaultBadges, defaultButton } from "../defaults.js";
import { inactiveNote, stateBadge, versionsPanel } from "../versions.js";
import { labelsOnlyIn } from "./comparison.js";
import { labelCurves, trainingCurves } from "./curves.js";
import { SPLITS, groupTable, labelTable, overallTiles, reportNotes } from "./metrics.js";
import { changeThreshold } from "./threshold.js";

export async function modelPage({ args: [asked], choices }) {
  const [model, heads, defaults, { metrics: titles }] = await Promise.all([
    get(path`/models/${asked}`),
    all("/models"),
    all("/defaults"),
    capabilities(),
  ]);
  const { name, reference, version, card, task } = model;
  const series = {
    call: path`/models/${name}`,
    name,
    active: heads.find((head) => head.name === name).active_version,
    verb: "Promote",
    mayActivate: may("train"),
    caution,
  };
  const active = `${name}@${series.active}`;
  const beside = (other) => link`/models/${reference}/beside/${other}`;

  const versions = () => versionsPanel(series, (row) => link`/models/${row.reference}`);
  const contents = tabs(
    "About this model",
    { Metrics: () => metrics(model, titles, choices.label), Training: () => training(model), Versions: versions },
    choices.tab,
  );
  await contents.ready;

  async function caution(candidate) {
    const [now, then] = await Promise.all([active, candidate].map((other) => get(path`/models/${other}`)));
    const lost = labelsOnlyIn(now.card, then.card);
    return lost.length > 0 && note("warn", `Unlike ${active}, it can never find ${lost.join(", ")}.`);
  }
  function compare() {
    const others = versionChoices(heads).filter(([other]) => other !== reference);
    ask(
      `Compare ${reference}`,
      field("With", select("other", others, active)),
      "Compare",
      (given) => given.other,
      (other) => go(beside(other)),
    );
  }
  return [
    heading(reference, {
      within: ["Models", "#/models"],
      about: h(
        "span.together",
        stateBadge(series, version),
        defaultBadges(defaults, "model", [reference, version === series.active && name]),
        `${task.toUpperCase()} · ${plural(card.terms.length, "label")} · ${card.training.method}`,
      ),
      actions: [
        may("train") && linkButton("Download", url(path`/models/${reference}/bundle`), { download: "" }),
        versionChoices(heads).length > 1 && button("Compare", compare),
        defaultButton(defaults, "model", series, [task]),
      ],
    }),
    inactiveNote(series, version, linkButton(`Compare with version ${series.active}`, beside(active))),
    h("section.card", contents),
  ];
}

async function metrics(model, titles, label) {
  const { card } = model;
  const tools = (chosen) => may("rules") && button("Change its threshold", () => changeThreshold(model, chosen()));
  const curves = await labelCurves([model.reference], card.terms, label, tools);
  const splits = ["test", "val"].filter((split) => card.metrics[split]);
  if (!splits.length)
    return [empty("This version has no metrics of its own", "Evaluate it on a dataset to get them."), curves];
  const [overall, labels] = [h("div.stack.close"), h("div.stack.close")];
  const split = select(
    null,
    splits.map((name) => [name, capital(SPLITS[name])]),
    null,
    { onchange: draw },
  );
  function draw() {
    const report = card.metrics[split.value];
    fill(overall, overallTiles(report, titles), reportNotes(report));
    fill(labels, labelTable(report, card, curves.choose), groupTable(report));
  }
  draw();
  return [
    h("div.toolbar", field("Figures from", split)),
    overall,
    h("h2", "Curves"),
    curves,
    h("h2", "Each label"),
    labels,
  ];
}

function training({ card, created_at: created, author, note: remark, job }) {
  const { positives, ...settings } = card.training;
  return [
    card.metrics.epochs?.length > 0 && trainingCurves(card.metrics.epochs),
    card.notes.length > 0 && note("", bullets(card.notes)),
    facts([
      ["Saved", [moment(created), ` by ${author}`]],
      ["Note", remark],
      ["Job", job && may("train") && h("a", { href: link`/jobs/${job}` }, job)],
      ["Started from", card.parent],
      ...Object.entries(settings).map(([name, value]) => [words(name), plain(value)]),
      ["Vocabulary", card.vocabulary],
      ...Object.entries(card.hashes).map(([name, hash]) => [`SHA-256 of its ${name}`, h("code", hash)]),
    ]),
  ];
}
