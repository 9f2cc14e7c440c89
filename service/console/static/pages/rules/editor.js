// A text area over a copy of its lines, which has the numbers, the colours and the marks of the checks.

import { post } from "../../lib/api.js";
import { h, newId } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { bullets, button, disclosure, note, slot } from "../../lib/parts.js";

const PAUSE_MS = 250;
const REMARKS_SHOWN = 20;
// Only for colour: the service is what reads rules.
const COLOURED = /("[^"]*")|(#.*)|(^[^:#"]+:)|(->|→|(?<![\w-])(?:and|or|not|(?:at most|exactly) one of)(?![\w-]))/gi;
const TONES = ["quoted", "comment", "rule-name", "keyword"];
const EXAMPLES = [
  ["my-name: AF -> not (NSR or SB)", "If AF, then neither of those. The name is optional."],
  ["LBBB -> qrs_ms >= 120", "Also heart_rate_bpm, pr_ms, qt_ms, qtc_ms and qrs_axis_deg."],
  ["at most one of (SB, NSR, STach)", "Also exactly one of."],
  ['"potted plant" and cat -> chair', "Quotes go around a label with spaces."],
  ["yields: NORM, IAVB", "These never displace a label that does not yield."],
];

function coloured(line) {
  const parts = [];
  let done = 0;
  for (const match of line.matchAll(COLOURED)) {
    parts.push(line.slice(done, match.index), h("span", { class: TONES[match.slice(1).findIndex(Boolean)] }, match[0]));
    done = match.index + match[0].length;
  }
  return h("div", parts, line.slice(done));
}

/** `edited(text)` follows each change at once, and `settled()` once the typing has paused. */
export function editor(text, editable, { edited, settled }) {
  const copy = h("div.copy", { "aria-hidden": true });
  const verdict = slot("div.stack.close");
  Object.assign(verdict, { id: newId(), ariaLive: "polite" });
  const attributes = {
    "aria-label": "Rules",
    "aria-describedby": verdict.id,
    spellcheck: "false",
    autocapitalize: "off",
    readonly: !editable,
  };
  const area = h("textarea", { ...attributes, oninput: () => changed(PAUSE_MS) }, text);
  let pause;

  function paint() {
    const [lines, old] = [area.value.split("\n"), [...copy.children]];
    lines.forEach((line, index) => {
      if (!old[index]) copy.append(coloured(line));
      else if (old[index].textContent !== line) old[index].replaceWith(coloured(line));
    });
    for (const spare of old.slice(lines.length)) spare.remove();
  }

  function changed(wait) {
    paint();
    edited(area.value);
    clearTimeout(pause);
    pause = setTimeout(() => verdict.show(check).then(settled), wait);
  }

  function mark(faulty, remarked) {
    [...copy.children].forEach(
      (line, index) =>
        (line.className = faulty.includes(index + 1) ? "faulty" : remarked.includes(index + 1) ? "remarked" : ""),
    );
    area.setAttribute("aria-invalid", faulty.length > 0);
  }

  function jump(line, column) {
    const start = area.value.split("\n", line - 1).reduce((sum, above) => sum + above.length + 1, 0) + column - 1;
    area.setSelectionRange(start, start);
    area.focus({ preventScroll: true });
    copy.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  const toLine = ({ line, column }) => button(`Go to line ${line}`, () => jump(line, column), { class: "link" });

  async function check(isLatest) {
    const checked = await post("/rule-sets/check", { text: area.value }).catch((problem) =>
      problem.line ? problem : Promise.reject(problem),
    );
    if (!isLatest()) return null;
    if (checked instanceof Error) {
      mark([checked.line, ...(checked.lines ?? [])], []);
      return note("bad", checked.detail, " ", toLine(checked));
    }
    const { rules, labels, remarks } = checked;
    mark(
      [],
      remarks.map((remark) => remark.line),
    );
    const shown = remarks.slice(0, REMARKS_SHOWN).map((remark) => [remark.message, " ", toLine(remark)]);
    return [
      h("p.sound", `No errors: ${plural(rules, "rule")} on ${plural(labels.length, "label")}.`),
      remarks.length > 0 && note("warn", h("strong", plural(remarks.length, "remark")), bullets(shown)),
    ];
  }

  const help = disclosure(
    "How to write a rule",
    h(
      "dl.examples",
      EXAMPLES.map(([rule, meaning]) => [h("dt", h("code", rule)), h("dd", meaning)]),
    ),
  );
  const element = h("div.stack.close", h("div.editor", h("div", copy, area)), editable && [verdict, help]);
  paint();
  if (editable) verdict.show(check);
  return Object.assign(element, {
    value: () => area.value,
    replace(next) {
      area.value = next;
      changed(0);
    },
  });
}
