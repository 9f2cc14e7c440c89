// Tabs. The open one is noted in the address.

import { fill, h, newId } from "./dom.js";
import { button, slot } from "./parts.js";
import { remember } from "./router.js";

const PATIENCE_MS = 120;

/** `panels` maps each tab's title to a function that makes its content, which runs whenever it is opened. */
export function tabs(label, panels, first) {
  const titles = Object.keys(panels);
  const panel = slot("div.panel");
  const choose = (title) => () => {
    remember({ tab: title });
    open(title);
  };
  const buttons = titles.map((title) => button(title, choose(title), { role: "tab", id: newId() }));
  const onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const next = buttons.at((buttons.indexOf(event.target) + step) % buttons.length);
    next.focus();
    next.click();
  };
  const element = h("div", h("div.tabs", { role: "tablist", "aria-label": label, onkeydown }, buttons), panel);
  function open(title) {
    if (element.current !== title) fill(panel);
    element.current = title;
    for (const [index, tab] of buttons.entries()) {
      tab.setAttribute("aria-selected", titles[index] === title);
      tab.tabIndex = titles[index] === title ? 0 : -1;
    }
    panel.setAttribute("aria-labelledby", buttons[titles.indexOf(title)].id);
    return panel.show(panels[title]);
  }
  panel.setAttribute("role", "tabpanel");
  // A page waits for a quick panel, so as not to flicker, and is shown without a slow one.
  const patience = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  return Object.assign(element, {
    open,
    ready: Promise.race([open(titles.includes(first) ? first : titles[0]), patience]),
  });
}
