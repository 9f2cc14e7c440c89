// Which page the address names. It is all after the `#`, so no name in it reaches a proxy's log.

import { Problem, may, path, query } from "./api.js";
import { fill, h } from "./dom.js";
import { failure, heading } from "./parts.js";

const POLL_MS = 1000;
let pages = [];
let leaving = new AbortController();

/** A template tag for an address: link`/models/${name}`. */
export const link = (...template) => `#${path(...template).replaceAll("%40", "@")}`;
export const go = (address) => (location.hash === address ? refresh() : (location.hash = address));
export const refresh = () => show(true);

/** Note a choice in the address, so that a reload or a copied link shows the same. */
export function remember(choices) {
  const [place, old] = location.hash.split("?");
  history.replaceState(null, "", place + query({ ...Object.fromEntries(new URLSearchParams(old)), ...choices }));
}

/** Each page has a `pattern`, the `roles` that may see it, and `draw({args, choices, signal})`. */
export function start(all) {
  pages = all;
  onhashchange = () => show(false);
  return show(false);
}

export function stop() {
  onhashchange = null;
  leave();
}

function leave() {
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export const allowed = (page) => !page.roles || may(...page.roles);

async function show(again) {
  leave();
  const { signal } = leaving;
  const main = document.querySelector("main");
  const home = pages.find((page) => page.menu && allowed(page));
  if (!location.hash.slice(2)) history.replaceState(null, "", `#${home.pattern}`);
  const [place, choices] = location.hash.slice(1).split("?");
  const page = pages.find(({ pattern }) => matches(pattern, place));
  main.setAttribute("aria-busy", true);
  const content = await draw(page, place, choices, signal).catch((error) => [
    heading(error.status === 404 ? "Not found" : "This page cannot be shown"),
    failure(error),
    h("p", h("a", { href: `#${home.pattern}` }, `Go to ${home.menu}`)),
  ]);
  if (signal.aborted) return;
  fill(main, content);
  main.removeAttribute("aria-busy");
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · ecgdx`;
  for (const item of document.querySelectorAll("nav a")) {
    item.setAttribute("aria-current", item.hash === `#${page?.under ?? `/${place.split("/")[1]}`}` && "page");
  }
  if (!again) scrollTo(0, 0);
  if (!again || !main.contains(document.activeElement)) title.focus({ preventScroll: true });
}

const matches = (pattern, place) => place.match(`^${pattern.replaceAll("*", "([^/]+)")}$`);

async function draw(page, place, choices, signal) {
  if (!page) throw new Problem({ status: 404, detail: "The console has no such page." });
  if (!allowed(page)) throw new Problem({ detail: `It needs a key with the role ${page.roles.join(" or ")}.` });
  const args = matches(page.pattern, place).slice(1).map(decodeURIComponent);
  return page.draw({ args, choices: Object.fromEntries(new URLSearchParams(choices)), signal });
}

/** Drawing anew would swallow a click that has begun, or drop the text that the user has selected. */
const mustWait = () => document.hidden || document.querySelector("main :active") || !getSelection().isCollapsed;

/** Call `step` every second, until it gives false or the page is left. */
export async function poll(signal, step) {
  do await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  while (!signal.aborted && (mustWait() || (await step()) !== false));
}
