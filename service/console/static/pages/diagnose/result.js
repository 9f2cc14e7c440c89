// A diagnosis, in the order in which a clinician needs it.

import { formData, get, path, request } from "../../lib/api.js";
import { download, h } from "../../lib/dom.js";
import { percent, whole } from "../../lib/format.js";
import { attempt, badge, bar, bullets, button, card, disclosure, hint, note, slot, tiles } from "../../lib/parts.js";
import { link } from "../../lib/router.js";
import { column, numbers, table } from "../../lib/tables.js";
import { pictureView, traceView } from "./trace.js";

const MEASUREMENTS = {
  heart_rate_bpm: ["Rate", "bpm"],
  pr_ms: ["PR", "ms"],
  qrs_ms: ["QRS", "ms"],
  qt_ms: ["QT", "ms"],
  qtc_ms: ["QTc", "ms"],
  qrs_axis_deg: ["QRS axis", "°"],
};
const REPORTS = [
  ["PDF", "application/pdf", "pdf"],
  ["SVG", "image/svg+xml", "svg"],
  ["FHIR", "application/fhir+json", "fhir.json"],
];
const SPANS_SHOWN = 4;

export const alarm = (title, messages) => h("section.alarm", { role: "alert" }, h("h2", title), bullets(messages));

export const measurementTiles = (measured) =>
  Object.keys(measured).length > 0 &&
  tiles(
    Object.entries(MEASUREMENTS).map(([name, [title, unit]]) => [
      title,
      measured[name] == null
        ? h("small.unmeasured", "not measured")
        : [whole(measured[name]), unit === "°" ? unit : h("small", unit)],
    ]),
  );

/** `sent` is the form that gave it. A report needs that again, since the service keeps no recording. */
export function diagnosisView({ trace, ...diagnosis }, sent) {
  const { alerts, warnings, overruled, not_assessed: unassessed } = diagnosis;
  const view = trace ? traceView(trace, diagnosis.recording.duration_s) : pictureView(sent.files[0]);
  const messages = (notices) => notices.map((notice) => notice.message);
  return h(
    "div.stack",
    alerts.length > 0 && alarm(alerts.length > 1 ? `${alerts.length} alerts` : "Alert", messages(alerts)),
    warnings.length > 0 &&
      note("warn", h("h2", warnings.length > 1 ? "Warnings" : "Warning"), bullets(messages(warnings))),
    h(
      "div.diagnosis",
      h(
        "section.card",
        h(
          "header",
          h("div", h("h2", sent.files.map((file) => file.name).join(", ")), provenance(diagnosis, sent)),
          downloads(diagnosis, trace && sent),
        ),
        measurementTiles(diagnosis.measurements),
        view,
      ),
      h(
        "div.stack",
        card("Findings", findings(diagnosis, view.mark), everyLabel(diagnosis)),
        overruled.length > 0 && card("Overruled", h("ul.entries", overruled.map(change))),
        unassessed.length > 0 &&
          card("Not assessed", hint("This diagnosis neither finds nor rules out:"), bullets(unassessed)),
      ),
    ),
  );
}

function provenance({ recording, model, rule_set: rules, reference }, sent) {
  const extent = recording.duration_s
    ? `${+recording.duration_s.toFixed(1)} s at ${+recording.sampling_rate_hz.toFixed(1)} Hz`
    : `${recording.width} × ${recording.height}`;
  const parts = [
    reference,
    sent.age_years != null && `${sent.age_years} years`,
    sent.sex,
    `${recording.format.toUpperCase()}, ${extent}`,
    h("a", { href: link`/models/${model}` }, model),
    rules && rules !== "none" ? h("a", { href: link`/rules/${rules}` }, rules) : "no rules",
  ];
  return hint(parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]));
}

function downloads(diagnosis, sent) {
  const name = `diagnosis-${diagnosis.created_at.slice(0, 19).replaceAll(":", "")}Z`;
  // With the versions on the screen, whatever has been promoted since.
  const body = () => formData({ ...sent, model: diagnosis.model, rule_set: diagnosis.rule_set });
  const report = (Accept, suffix) => async () =>
    download(
      (await request("POST", "/diagnoses", { body: body(), headers: { Accept }, type: "blob" })).body,
      `${name}.${suffix}`,
    );
  return h(
    "div.actions",
    { role: "group", "aria-label": "Download" },
    sent &&
      REPORTS.map(([text, type, suffix]) =>
        button(text, attempt(report(type, suffix)), { title: `Download the ${text} report` }),
      ),
    button("JSON", () => download(new Blob([JSON.stringify(diagnosis, null, 1)]), `${name}.json`), {
      title: "Download the answer",
    }),
  );
}

/** With a trace, each finding is a button that marks its stretches. */
function findings({ findings: found, thresholds }, mark) {
  if (!found.length) return h("p", h("strong", "No findings."), mark && " That does not mean that the ECG is normal.");
  const rows = found.map(({ label, name, probability, spans_s: spans }) => {
    const content = [
      h("span.name", name, name !== label && [" ", h("code", label)]),
      h("strong", percent(probability)),
      bar(probability, thresholds[label]),
      h("small", spans && stretches(spans)),
      h("small", `threshold ${percent(thresholds[label])}`),
    ];
    return mark
      ? button(content, (event) => choose(event.currentTarget), { class: "finding", value: label })
      : h("div.finding", content);
  });
  function choose(row) {
    const chosen = row.getAttribute("aria-pressed") === "true" ? null : row;
    for (const other of rows) other.setAttribute("aria-pressed", other === chosen);
    mark(found[rows.indexOf(chosen)]);
  }
  if (mark) choose(rows[0]);
  return h(
    "ul.findings",
    rows.map((row) => h("li", row)),
  );
}

function stretches(spans) {
  const shown = spans.slice(0, SPANS_SHOWN).map(([from, to]) => `${+from.toFixed(1)}–${+to.toFixed(1)} s`);
  return shown.join(", ") + (spans.length > SPANS_SHOWN ? ` and ${spans.length - SPANS_SHOWN} more` : "");
}

function change({ label, change: how, probability, rules, explanation }) {
  const done = rules.includes("safety") ? "withheld" : how;
  return h(
    "li",
    h("span.together", h("strong", label), badge(done, "warn"), h("span.quiet", percent(probability))),
    h("p", explanation),
  );
}

function everyLabel({ probabilities, thresholds, model }) {
  const content = slot();
  const labels = Object.keys(probabilities).sort((a, b) => probabilities[b] - probabilities[a]);
  async function draw() {
    const { terms } = (await get(path`/models/${model}`)).card;
    const columns = [
      column("Label", (label) => [
        terms.find((term) => term.label === label).name,
        bar(probabilities[label], thresholds[label]),
      ]),
      numbers("Probability", (label) => probabilities[label], percent),
      numbers("Threshold", (label) => thresholds[label], percent),
    ];
    return table("Every label", columns, labels);
  }
  const element = disclosure(`All ${labels.length} labels`, content);
  element.addEventListener("toggle", () => content.show(draw), { once: true });
  return element;
}
