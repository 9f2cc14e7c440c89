// Moving one label's threshold, which makes a new version of the model.

import { path, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { significant } from "../../lib/format.js";
import { askTwice, field, fields, number, select } from "../../lib/forms.js";
import { announce } from "../../lib/parts.js";
import { go, link } from "../../lib/router.js";
import { findingChanges } from "../rules/impact.js";

export function changeThreshold({ reference, card }, label) {
  const call = path`/models/${reference}/operating-points`;
  const body = ({ by, value }) => ({ labels: { [label]: { [by]: value } } });
  const content = fields(
    field(
      "Set",
      select("by", [
        ["sensitivity", "The sensitivity to reach"],
        ["threshold", "The threshold itself"],
      ]),
    ),
    field("To", number("value", { min: 0, max: 1, required: true, placeholder: "0.95" })),
  );
  async function preview(given) {
    const { thresholds, impact } = await post(`${call}/preview`, body(given));
    return [
      h(
        "p",
        `The threshold would go from ${significant(card.thresholds[label])} to ${significant(thresholds[label])}.`,
      ),
      findingChanges(impact),
    ];
  }
  async function save(given) {
    const made = await post(call, body(given));
    announce(`Saved as ${made.reference}. It is not active yet.`);
    go(link`/models/${made.reference}?label=${label}`);
  }
  askTwice(`The threshold of ${label}`, content, ["Preview", preview], ["Save as a new version", save]);
}
