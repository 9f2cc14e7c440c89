// What each kind of job gave.

import { capabilities, path, url } from "../../lib/api.js";
import { chart, charts } from "../../lib/charts.js";
import { fill, h } from "../../lib/dom.js";
import { figure, plain, plural, whole } from "../../lib/format.js";
import { field, select } from "../../lib/forms.js";
import { cardWith, facts, hint, linkButton, tiles } from "../../lib/parts.js";
import { link } from "../../lib/router.js";
import { column, table } from "../../lib/tables.js";
import { remarks } from "../datasets/report.js";
import { pairedView } from "../models/comparison.js";
import { groupTable, labelTable, metricTitle, overallTiles, reportNotes } from "../models/metrics.js";

const primary = (text, href) => linkButton(text, href, { class: "primary" });
const file = (text, href) => linkButton(text, href, { download: "" });
const tally = (counts) =>
  Object.entries(counts)
    .map(([label, count]) => `${label} ${whole(count)}`)
    .join(", ");

/** Each gives the buttons, then the content. */
const VIEWS = {
  train({ result: { model, active, metrics } }, titles) {
    const report = metrics.test ?? metrics.val;
    const standing = `${model} ${active ? "was active at once, as the first version of its name" : "was saved, to wait until it is promoted"}.`;
    return [
      primary(`Open ${model}`, link`/models/${model}`),
      hint(standing),
      report && [overallTiles(report, titles), reportNotes(report)],
    ];
  },
  evaluate: ({ result }, titles) => [
    null,
    overallTiles(result, titles),
    reportNotes(result),
    labelTable(result),
    groupTable(result),
  ],
  compare: ({ result }, titles) => [
    primary(`Open ${result.model}`, link`/models/${result.model}`),
    pairedView(result, titles),
  ],
  audit: ({ id, result }) => [
    primary("Review the corrections", link`/audits/${id}`),
    tiles([
      ["Audited", whole(result.records)],
      ["Corrections", whole(result.corrections)],
      ["Break a rule", whole(result.break_rules)],
      ["Not audited", whole(result.not_audited)],
    ]),
    facts([
      ["Would be removed", tally(result.removed)],
      ["Would be added", tally(result.added)],
    ]),
  ],
  predict: ({ id, result }) => [
    ["csv", "jsonl"].map((format) =>
      file(`Download as ${format.toUpperCase()}`, url(path`/jobs/${id}/results`, { format })),
    ),
    facts([
      ["Records", whole(result.records)],
      ["Findings", tally(result.findings)],
      ["Refused", tally(result.refused)],
    ]),
  ],
  import: ({ result }) => [null, hint(`It read ${plural(result.read, "new record")}.`), remarks(result)],
  experiment: ({ id, result }, titles) => [
    Object.keys(result.files).map((name) => file(name, url(path`/experiments/${id}/${name}`))),
    experimentView(result.rows, titles),
  ],
};

export async function resultView(job) {
  if (job.parent) return null;
  const [buttons, ...content] = VIEWS[job.kind](job, (await capabilities()).metrics);
  return cardWith("Result", buttons, content);
}

function experimentView(rows, titles) {
  const [methods, noises] = ["method", "noise"].map((name) => [...new Set(rows.map((row) => row[name]))]);
  const find = (method, noise) => rows.find((row) => row.method === method && row.noise === noise);
  const grid = h("div", { class: noises.length < 4 && "narrow" });
  const metric = select(
    null,
    Object.keys(rows[0].best).map((name) => [name, metricTitle(titles[name])]),
    null,
    { onchange: draw },
  );
  const epoch = select(
    null,
    [
      ["best", "The best epoch"],
      ["last", "The last epoch"],
    ],
    null,
    { onchange: draw },
  );
  function cell(row) {
    const { mean, sd } = row[epoch.value][metric.value];
    return (
      row.error ?? [figure(mean), sd != null && h("span.quiet", ` ± ${figure(sd)}`), h("small", plain(row.chosen))]
    );
  }
  function draw() {
    const name = (method) => [
      h("strong", method),
      find(method, noises[0]).told_noise_rate && h("small", "told the noise rate"),
    ];
    fill(
      grid,
      table(
        "Methods by noise",
        [
          column("Method", name),
          ...noises.map((noise) => ({ ...column(noise, (method) => cell(find(method, noise))), class: "number" })),
        ],
        methods,
      ),
    );
  }
  draw();
  const curve = (noise) => (method) => ({
    name: method,
    points: find(method, noise).val_map.map((value, index) => [index + 1, value]),
  });
  return [
    h("div.fields.filters", field("Figure", metric), field("At", epoch)),
    grid,
    hint(
      `${rows[0].runs > 1 ? `Mean ± standard deviation of ${rows[0].runs} runs` : "One run each"}, on the true test labels. The best epoch was chosen on noisy validation labels.`,
    ),
    charts(
      noises.map((noise) =>
        chart(
          `Noise: ${noise}`,
          { title: "Epoch", counts: true },
          { title: "Validation mAP" },
          methods.map(curve(noise)),
        ),
      ),
    ),
  ];
}
