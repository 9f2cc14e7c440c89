// A job's log, which grows at its end.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { clock } from "../../lib/format.js";
import { card } from "../../lib/parts.js";
import { scrolling } from "../../lib/tables.js";

/** Its `load()` adds the lines that have come since. */
export async function logCard(call) {
  const lines = h("ol");
  const box = scrolling("Log", lines);
  box.classList.add("log");
  async function load() {
    const { items, total } = await get(`${call}/logs`, { offset: lines.childElementCount, limit: 1000 });
    lines.append(
      ...items.map((line) => h("li", { class: line.level }, clock(line.created_at), h("span", line.message))),
    );
    if (items.length && lines.childElementCount < total) await load();
  }
  await load();
  return Object.assign(card("Log", box), { load });
}
