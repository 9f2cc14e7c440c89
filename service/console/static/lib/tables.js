// Tables, and paged lists of the API.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { whole } from "./format.js";
import { button, slot } from "./parts.js";

const PAGE = 25;

/** `cell(row)` gives the content. With `by(row)`, a click on the title sorts by that. */
export const column = (title, cell, by) => ({ title, cell, by });
export const numbers = (title, value, show = whole) => ({
  title,
  cell: (row) => show(value(row), row),
  by: value,
  class: "number",
});
export const controls = (cell) => ({
  title: h("span.unseen", "Actions"),
  cell: (row) => h("div.actions.end", cell(row)),
});

export function table(label, columns, rows, { sortable = false } = {}) {
  columns = columns.filter(Boolean);
  const body = h("tbody");
  const lines = new Map(
    rows.map((row) => [
      row,
      h(
        "tr",
        columns.map((c) => h("td", { class: c.class }, c.cell(row))),
      ),
    ]),
  );
  const titles = columns.map((c, index) =>
    h("th", { scope: "col", class: c.class }, sortable && c.by ? button(c.title, () => sort(index)) : c.title),
  );
  function sort(index) {
    const was = titles[index].getAttribute("aria-sort");
    const descending = was ? was === "ascending" : columns[index].class === "number";
    for (const title of titles) title.removeAttribute("aria-sort");
    titles[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    const { by } = columns[index];
    const order = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b) * (descending ? -1 : 1);
    const known = rows.filter((row) => by(row) != null).sort((a, b) => order(by(a), by(b)));
    fill(
      body,
      [...known, ...rows.filter((row) => by(row) == null)].map((row) => lines.get(row)),
    );
  }
  fill(body, [...lines.values()]);
  return scrolling(label, h("table", h("thead", h("tr", titles)), body));
}

/** A box that a keyboard can scroll. */
export const scrolling = (label, ...content) =>
  h("div.scrolling", { role: "group", "aria-label": label, tabindex: 0 }, content);

/** One page of a list at a time. `draw(items)` also draws a list that is empty. `load()` fetches it again. */
export async function paged(call, parameters, draw) {
  const element = slot();
  let offset = 0;
  const turn = (to) => element.load((offset = to));
  element.load = () =>
    element.show(async () => {
      const { items, total } = await get(call, { ...parameters, limit: PAGE, offset });
      if (!items.length && offset > 0) return turn(0);
      const step = (text, to) =>
        button(text, () => 0 <= to && to < total && turn(to), { "aria-disabled": to < 0 || to >= total });
      const place = h("span.quiet", `${whole(offset + 1)}–${whole(offset + items.length)} of ${whole(total)}`);
      element.items = items;
      return [
        await draw(items),
        total > PAGE && h("div.actions.end.pager", place, step("Previous", offset - PAGE), step("Next", offset + PAGE)),
      ];
    });
  await element.load();
  return element;
}
