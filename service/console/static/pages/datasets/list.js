import { capabilities, may, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { ask, field, input, select } from "../../lib/forms.js";
import { button, empty, heading } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { column, numbers, paged, table } from "../../lib/tables.js";

const COLUMNS = [
  column("Name", (row) => h("a", { href: link`/datasets/${row.id}` }, row.name)),
  column("Task", (row) => row.task.toUpperCase()),
  numbers("Records", (row) => row.recordings),
  column("Created", (row) => moment(row.created_at)),
  column("By", (row) => row.author),
];

export async function datasetsPage() {
  const none = () =>
    empty(
      "No datasets yet",
      "A dataset holds recordings or pictures and their labels, to train on, to evaluate on or to audit.",
    );
  const [list, { tasks }] = await Promise.all([
    paged("/datasets", {}, (rows) => (rows.length ? table("Datasets", COLUMNS, rows) : none())),
    capabilities(),
  ]);
  function create() {
    const choices = Object.entries(tasks).map(([name, takes]) => [name, `${name.toUpperCase()}: ${takes}`]);
    const content = [
      field("Name", input("name", { required: true, maxlength: 200 })),
      field("Task", select("task", choices)),
    ];
    ask(
      "New dataset",
      content,
      "Create",
      (given) => post("/datasets", given),
      (made) => go(link`/datasets/${made.id}`),
    );
  }
  return [
    heading("Datasets", { actions: may("train") && button("New dataset", create, { class: "primary" }) }),
    h("section.card", list),
  ];
}
