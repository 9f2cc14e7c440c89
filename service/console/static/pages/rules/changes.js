// How the draft differs from a saved version, in meaning and in text.

import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { bullets, empty, hint, note } from "../../lib/parts.js";
import { baselineField } from "../choices.js";
import { draftPanel } from "./panel.js";

const SHOWN = 100;
const TONES = { "+": "added", "-": "removed", "@": "place" };

export function changesPanel({ text, heads, active, choices }) {
  const controls = () => baselineField(heads, choices.baseline ?? active);
  return draftPanel(controls, async ({ baseline }) => {
    const diff = await post("/rule-sets/diff", { text: text.value(), baseline });
    if (!diff.text) return empty("No changes", `The text in the editor is that of ${baseline}.`);
    const combination = ({ description, rules }) => [
      h("strong", description),
      h("span.quiet", ` (${rules.join(", ")})`),
    ];
    const meaning = [
      ["Newly forbidden", diff.newly_forbidden.map(combination)],
      ["Newly allowed", diff.newly_allowed.map(combination)],
      ["Now yields", diff.now_yields],
      ["No longer yields", diff.no_longer_yields],
    ].filter(([, items]) => items.length);
    const lines = diff.text.split("\n").slice(2);
    return [
      meaning.length === 0 && note("", "The text differs, but the two mean the same."),
      meaning.map(([title, items]) => [
        h("h3", title),
        bullets(items.slice(0, SHOWN)),
        items.length > SHOWN && hint(`And ${items.length - SHOWN} more.`),
      ]),
      h("h3", "Text"),
      h(
        "div.diff",
        lines.map((line) => h("div", { class: TONES[line[0]] }, line)),
      ),
    ];
  });
}
