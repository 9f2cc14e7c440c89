// Which model and rule set a request gets when it names none. `member` is `model` or `rule_set`.

import { may, path, put } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ask, field, select } from "../lib/forms.js";
import { announce, badge, button } from "../lib/parts.js";
import { refresh } from "../lib/router.js";

/** A badge for each task whose default is one of these names or versions. */
export const defaultBadges = (defaults, member, references) =>
  defaults
    .filter((row) => references.includes(row[member]))
    .map(({ task }) => badge(`Default for ${task.toUpperCase()}`, "busy"));

/** A button for an admin, if `name` is not yet the default of all these tasks. */
export function defaultButton(defaults, member, { name, active }, tasks) {
  const others = tasks.filter((task) => !defaults.some((row) => row.task === task && row[member] === name));
  const content = () => [
    h("p", `A request that names none will get the active version of ${name}, which is now ${name}@${active}.`),
    field(
      "For the task",
      select(
        "task",
        others.map((task) => [task, task.toUpperCase()]),
      ),
    ),
  ];
  const send = ({ task }) => put(path`/defaults/${task}`, { [member]: name });
  function done() {
    announce(`${name} is the default.`);
    return refresh();
  }
  const confirm = () => ask(`Make ${name} the default?`, content(), "Make it the default", send, done);
  return may("admin") && others.length > 0 && button("Make it the default", confirm);
}
