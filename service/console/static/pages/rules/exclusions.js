// The draft as a grid of pairs. A click asks the service to edit the text, which stays the one truth.

import { get, path, post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { field, input } from "../../lib/forms.js";
import { attempt, empty, hint } from "../../lib/parts.js";
import { modelField } from "../choices.js";
import { draftPanel } from "./panel.js";

const MAX_LABELS = 90;
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const pairKey = (pair) => [...pair].sort().join("\n");

export function exclusionsPanel({ text, models, usual }) {
  const cards = new Map();
  let grid;
  let clicks = Promise.resolve();

  // One at a time, each on the text that the one before left.
  const toggle = (pair) => (clicks = clicks.then(attempt(() => edit(pair))));
  async function edit(pair) {
    const before = text.value();
    const edited = await post("/rule-sets/exclusions", {
      text: before,
      [grid.excludes(pair) ? "allow" : "exclude"]: pair,
    });
    if (text.value() !== before) return;
    grid.paint(edited.exclusions);
    text.replace(edited.text);
  }

  const controls = (update) => [
    modelField(models, { label: "Labels of", first: [["", "The default model"]] }),
    field("Only these labels", input("only", { type: "search", placeholder: "Such as AF, NSR, SB", oninput: update })),
  ];

  return draftPanel(controls, async ({ model = usual.model, only = "" }) => {
    const [{ exclusions }, { card }] = await Promise.all([
      post("/rule-sets/exclusions", { text: text.value() }),
      cards.get(model) ?? get(path`/models/${model}`),
    ]);
    cards.set(model, { card });
    const names = new Map(card.terms.map((term) => [term.label, term.name]));
    const wanted = only
      .toLowerCase()
      .split(",")
      .map((part) => part.trim())
      .filter(Boolean);
    const every = [...new Set([...names.keys(), ...exclusions.flatMap((pair) => pair.labels).sort()])];
    const labels = every.filter((label) => !wanted.length || wanted.some((part) => label.toLowerCase().includes(part)));
    if (labels.length < 2) return empty("A grid needs two labels", "Name more of them, with commas between.");
    const shown = labels.slice(0, MAX_LABELS);
    if (grid?.labels !== shown.join("\n")) grid = pairGrid(shown, names, toggle);
    grid.paint(exclusions);
    return labels.length > MAX_LABELS
      ? [hint(`These are ${MAX_LABELS} of ${labels.length} labels. Name some to see the others.`), grid]
      : grid;
  });
}

function pairGrid(labels, names, toggle) {
  let excluded = new Map();
  const caption = h(
    "p.pair",
    "Click a square to exclude that pair, or to allow it again. The arrow keys and Space do the same.",
  );
  const cells = labels.map((row) =>
    labels.map((label) =>
      h("td", {
        role: "gridcell",
        tabindex: -1,
        class: row === label ? "same" : null,
        "aria-label": `${row} with ${label}`,
      }),
    ),
  );
  const [across, down] = ["col", "row"].map((scope) =>
    labels.map((label) => h("th", { scope, title: names.get(label) }, h("span", label))),
  );
  const place = (cell) => [cell.parentElement.sectionRowIndex, cell.cellIndex - 1];
  const pairAt = (cell) => place(cell).map((index) => labels[index]);
  let [stop, described] = [cells[0][1], null];
  stop.tabIndex = 0;

  function describe(cell) {
    described = cell;
    const [[row, column], pair] = [place(cell), pairAt(cell)];
    for (const header of table.querySelectorAll("th.lit")) header.classList.remove("lit");
    for (const header of [down[row], across[column]]) header.classList.add("lit");
    if (row === column) return fill(caption, h("strong", names.get(pair[0]) ?? pair[0]));
    const rules = excluded.get(pairKey(pair));
    const state = !rules
      ? "may stand together."
      : rules.length
        ? `excluded by ${rules.join(", ")}.`
        : "excluded by several rules together.";
    fill(caption, h("strong", pair.map((label) => names.get(label) ?? label).join(" with ")), `: ${state}`);
  }

  const onCell = (handle) => (event) => event.target.matches("tbody td") && handle(event.target, event);
  const choose = (cell) => cell.matches(".same") || toggle(pairAt(cell));
  function focus(cell) {
    [stop.tabIndex, cell.tabIndex, stop] = [-1, 0, cell];
    describe(cell);
  }
  function press(cell, event) {
    const [step, [row, column]] = [STEPS[event.key], place(cell)];
    if (step) cells[row + step[0]]?.[column + step[1]]?.focus();
    else if (event.key === " " || event.key === "Enter") choose(cell);
    else return;
    event.preventDefault();
  }

  const table = h(
    "table",
    {
      role: "grid",
      "aria-label": "Excluded pairs",
      "aria-multiselectable": true,
      onclick: onCell(choose),
      onfocusin: onCell(focus),
      onmouseover: onCell(describe),
      onkeydown: onCell(press),
    },
    h("thead", h("tr", h("td"), across)),
    h(
      "tbody",
      cells.map((row, index) => h("tr", down[index], row)),
    ),
  );
  const legend = h("ul.legend", h("li.stated", "Excluded by a rule"), h("li.implied", "Follows from several rules"));

  function paint(exclusions) {
    excluded = new Map(exclusions.map(({ labels: pair, rules }) => [pairKey(pair), rules]));
    cells.forEach((line, row) =>
      line.forEach((cell, column) => {
        const rules = excluded.get(pairKey([labels[row], labels[column]]));
        cell.setAttribute("aria-selected", Boolean(rules));
        cell.classList.toggle("implied", rules?.length === 0);
      }),
    );
    if (described) describe(described);
  }
  const excludes = (pair) => excluded.has(pairKey(pair));
  return Object.assign(h("div.pairs", caption, h("div.scrolling", table), legend), {
    labels: labels.join("\n"),
    paint,
    excludes,
  });
}
