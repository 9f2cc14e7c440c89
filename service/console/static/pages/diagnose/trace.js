// The recording itself: the ECG that the service drew, a stored one, or a picture.

import { path, url } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { button, hint, note } from "../../lib/parts.js";
import { scrolling } from "../../lib/tables.js";

// The only markup that the console parses. The content security policy allows no other.
const asItIs = { createHTML: (text) => text };
const drawing = window.trustedTypes?.createPolicy("trace", asItIs) ?? asItIs;

function paper(picture, caption, more) {
  const box = scrolling("The recording", picture);
  const toggle = () => enlarge.setAttribute("aria-pressed", box.classList.toggle("enlarged"));
  const enlarge = button("Enlarge", toggle, { "aria-pressed": false });
  return h("figure.paper", box, h("figcaption", caption ?? h("span"), h("div.actions", enlarge, more)));
}

/** Its `mark(finding)` shades that finding's stretches, or with no finding, none. */
export function traceView(markup, seconds) {
  const trace = new DOMParser().parseFromString(drawing.createHTML(markup), "image/svg+xml").documentElement;
  const caption = hint();
  function mark(finding) {
    for (const group of trace.querySelectorAll(".mark"))
      group.classList.toggle("selected", group.dataset.label === finding?.label);
    // Shading all of the paper would say nothing, and dull the trace.
    const isThroughout = finding?.spans_s.some(([from, to]) => to - from > seconds - 0.1);
    trace.classList.toggle("throughout", Boolean(isThroughout));
    const where = isThroughout ? " holds throughout." : " holds where the paper is tinted.";
    const why = trace.querySelector(".selected .driver") && " The blue bands drove the model most.";
    fill(caption, finding ? [h("strong", finding.name), where, why] : "Choose a finding to see what drove it.");
    const [box, first] = [trace.parentElement, trace.querySelector(".selected .driver, .selected")];
    const below = first && first.getBoundingClientRect().top - box.getBoundingClientRect().top;
    if (first && (below < 0 || below > box.clientHeight - 40)) box.scrollBy(0, below - box.clientHeight / 3);
  }
  return Object.assign(paper(trace, caption), { mark });
}

function image(src, alt, isPhoto, otherwise) {
  const picture = h("img", { src, alt, class: isPhoto && "photo" });
  picture.addEventListener("error", () => picture.replaceWith(note("warn", otherwise)));
  return picture;
}

export function pictureView(file) {
  const src = URL.createObjectURL(file);
  setTimeout(() => URL.revokeObjectURL(src), 60_000);
  return paper(image(src, "The picture that was sent", true, "This browser cannot show a picture of this format."));
}

export function storedView({ id, task }, record, more) {
  const src = url(path`/datasets/${id}/traces/` + record.split("/").map(encodeURIComponent).join("/"));
  return paper(image(src, `The record ${record}`, task !== "ecg", "This record cannot be shown."), null, more);
}
