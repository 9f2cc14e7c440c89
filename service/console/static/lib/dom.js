// Building elements. A string always becomes a text node, and nothing here parses markup.

const SVG = "http://www.w3.org/2000/svg";
const FOCUSABLE = "a[href], button, select, summary, [tabindex]";

/** `h("td.number", {title: "…"}, children…)`. The attributes are optional, and so is any child. */
export const h = (spec, ...rest) => build((tag) => document.createElement(tag), spec, rest);
export const svg = (spec, ...rest) => build((tag) => document.createElementNS(SVG, tag), spec, rest);

function build(create, spec, rest) {
  const [tag, ...classes] = spec.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value == null) continue;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...present(rest));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
const identity = (control) =>
  control.getAttribute("href") ?? control.getAttribute("aria-label") ?? (control.labels?.[0] ?? control).textContent;

/** Replace the children. If one had the focus, its successor gets it, so that a keyboard keeps its place. */
export function fill(element, ...children) {
  children = present(children);
  if (children.length === 1 && element.childNodes.length === 1 && children[0] === element.firstChild) return;
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  element.replaceChildren(...children);
  if (!focused) return;
  const successor = [...element.querySelectorAll(FOCUSABLE)].find((control) => identity(control) === focused);
  successor?.focus({ preventScroll: true });
}

let ids = 0;
export const newId = () => `id-${++ids}`;

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
