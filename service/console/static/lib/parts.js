// The small pieces that every page is made of.

import { fill, h } from "./dom.js";
import { Problem } from "./api.js";

/** `within` is the `[text, href]` of the page above. */
export const heading = (title, { within, about, actions } = {}) =>
  h(
    "header.heading",
    h(
      "div",
      within && h("a.within", { href: within[1] }, within[0]),
      h("h1", { tabindex: -1 }, title),
      about && h("p.quiet", about),
    ),
    actions && h("div.actions", actions),
  );

export const card = (title, ...content) => cardWith(title, null, ...content);
export const cardWith = (title, tools, ...content) =>
  h("section.card", h("header", h("h2", title), tools && h("div.actions", tools)), content);

export const button = (text, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, text);
export const linkButton = (text, href, attributes) => h("a.button", { href, ...attributes }, text);
export const badge = (text, tone) => h("span.badge", { class: tone }, text);
export const empty = (title, ...advice) => h("div.empty", h("strong", title), advice.length > 0 && h("p", advice));
export const note = (tone, ...content) => h("div.note", { class: tone }, content);
export const hint = (...content) => h("p.hint", content);
export const disclosure = (summary, ...content) => h("details", h("summary", summary), content);
export const bullets = (items) =>
  h(
    "ul.bullets",
    items.map((item) => h("li", item)),
  );
export const progress = (label, value) => h("progress", { "aria-label": label, value, max: 1 });

/** Pairs of a name and its value. A pair with no value is left out. */
const pairs = (spec) => (rows) =>
  h(
    spec,
    rows
      .filter(([, value]) => value != null && value !== false && value !== "")
      .map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
export const facts = pairs("dl.facts");
export const tiles = pairs("dl.tiles");

/** A share from 0 to 1, with a tick at `mark`. The numbers always stand beside it. */
export const bar = (share, mark) =>
  h("span.bar", { "aria-hidden": true, "--share": share, "--mark": mark ?? 0, class: mark == null ? null : "marked" });

/** A message of the API's, which puts commands and fields between backticks. */
export const prose = (message) => message.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export function failure(error) {
  if (error.name === "AbortError") return null;
  if (!(error instanceof Problem)) reportError(error);
  return h(
    "div.note.bad",
    { role: "alert" },
    error instanceof Problem ? prose(error.detail) : `The console failed: ${error.message}`,
  );
}

/** An element whose `show(make)` displays what `make` resolves to, or why it failed. The last call wins. */
export function slot(spec = "div") {
  const element = h(spec);
  let latest;
  element.show = async (make) => {
    const mine = (latest = {});
    element.setAttribute("aria-busy", true);
    const content = await Promise.resolve()
      .then(() => make(() => latest === mine))
      .catch(failure);
    if (latest !== mine) return;
    fill(element, content);
    element.removeAttribute("aria-busy");
  };
  return element;
}

let fading;
export function announce(message, tone = "good") {
  const place = document.getElementById("announcements");
  fill(place, h("div.toast", { class: tone }, message));
  clearTimeout(fading);
  fading = setTimeout(() => fill(place), tone === "good" ? 6_000 : 15_000);
}

/** A handler for a control that has no form in which to show a failure. */
export const attempt = (action) => async (event) => {
  try {
    await action(event);
  } catch (error) {
    if (error.name !== "AbortError") announce(failure(error).textContent, "bad");
  }
};
