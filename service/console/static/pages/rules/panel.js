import { h } from "../../lib/dom.js";
import { values } from "../../lib/forms.js";
import { note, slot } from "../../lib/parts.js";

const WAITING = "This follows once the error in the rules is fixed.";

/**
 * A tab that follows the draft. `controls(update)` makes its fields, once, and `draw(their values)` the rest.
 * The editor shows an error in the rules, so the tab only waits.
 */
export function draftPanel(controls, draw) {
  const result = slot("div.stack.close");
  let fields, element, making;
  const wait = (problem) => (problem.line ? note("", WAITING) : Promise.reject(problem));
  const update = () => fields && result.show(() => draw(values(fields)).catch(wait));
  async function make() {
    fields = h("div.fields", { onchange: update }, await controls(update));
    element = h("div.stack.close", fields, result);
  }
  return async () => {
    if (!element) await (making ??= make().finally(() => (making = null)));
    await update();
    return element;
  };
}
