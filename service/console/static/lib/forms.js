// Fields, forms and dialogs. The API checks every value, and its refusal is shown in the form.

import { Problem } from "./api.js";
import { fill, h, newId } from "./dom.js";
import { words } from "./format.js";
import { button, failure } from "./parts.js";

export function field(label, control, advice) {
  control.id = newId();
  const small = advice && h("small", { id: newId() }, advice);
  if (small) control.setAttribute("aria-describedby", small.id);
  return h("div.field", h("label", { for: control.id }, label), control, small);
}

export const input = (name, attributes) =>
  h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });
export const number = (name, attributes) => input(name, { type: "number", step: "any", ...attributes });
export const fields = (...children) => h("div.fields", children);
export const submit = (text, tone = "primary") => h("button", { class: tone }, text);
export const checkbox = (text, name, value, checked) =>
  h("label.check", input(name, { type: "checkbox", value, checked }), text);

/** A choice is a value, or `[value, text]`. */
export function options(choices, chosen) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

export const select = (name, choices, chosen, attributes) =>
  h("select", { name, ...attributes }, options(choices, chosen));

/** The named fields that are filled in. Checkboxes of one name give a list. */
export function values(container) {
  const found = {};
  for (const control of container.querySelectorAll("[name]:enabled")) {
    const { name, type } = control;
    const value = control.value.trim();
    if (type === "checkbox") found[name] = [...(found[name] ?? []), ...(control.checked ? [value] : [])];
    else if (type === "file") Object.assign(found, control.files.length > 0 && { [name]: control.files[0] });
    else if (value) found[name] = type === "number" ? Number(value) : value;
  }
  return found;
}

/** The API calls a field by its name in the request. This calls it by its label, and marks it. */
function inOwnWords(error, { elements }) {
  const faults = error.errors?.map(({ field, message }) => {
    const control = elements.namedItem(field);
    control?.setAttribute?.("aria-invalid", true);
    return `${control?.labels?.[0].textContent ?? words(field)}: ${message}.`;
  });
  return faults?.length ? new Problem({ detail: faults.join(" ") }) : error;
}

/** `send(values)` runs once at a time. */
export function form(send, ...children) {
  const refusal = h("div.refusal");
  async function onsubmit(event) {
    event.preventDefault();
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", true);
    fill(refusal);
    for (const control of element.elements) control.removeAttribute("aria-invalid");
    try {
      await send(values(element));
    } catch (error) {
      fill(refusal, failure(inOwnWords(error, element)));
      refusal.scrollIntoView({ block: "nearest" });
    }
    element.removeAttribute("aria-busy");
  }
  const element = h("form", { onsubmit }, children, refusal);
  return element;
}

export function dialog(title, ...content) {
  const id = newId();
  const element = h(
    "dialog",
    { "aria-labelledby": id, onclose: () => element.remove() },
    h("h2", { id }, title),
    content,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** A form in a dialog, which closes once `send` has succeeded. Then `done` gets what `send` gave. */
export function ask(title, content, action, send, done, tone, retreat = "Cancel") {
  const finish = async (given) => {
    const result = await send(given);
    element.close();
    await done?.(result);
  };
  const buttons = h(
    "div.actions.end",
    button(retreat, () => element.close()),
    submit(action, tone),
  );
  const element = dialog(title, form(finish, content, buttons));
}

/** A dialog that shows what `preview(values)` gives before it offers to `save(values)`. An edit starts it over. */
export function askTwice(title, content, [first, preview], [second, save]) {
  const [shown, next] = [h("div.stack.close"), submit(first)];
  let edits = 0;
  function oninput() {
    edits++;
    next.textContent = first;
    fill(shown);
  }
  async function send(given) {
    if (shown.firstChild) return save(given);
    const [before, result] = [edits, await preview(given)];
    if (edits !== before) return;
    next.textContent = second;
    fill(shown, result);
  }
  const buttons = h(
    "div.actions.end",
    button("Cancel", () => element.close()),
    next,
  );
  const element = dialog(title, form(send, h("div.stack.close", { oninput }, content), shown, buttons));
  element.classList.add("wide");
}
