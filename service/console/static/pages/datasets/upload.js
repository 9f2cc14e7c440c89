// Sending files to a dataset, and following their import.

import { formData, get, path, request } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { acceptDrops, picker } from "../../lib/files.js";
import { percent, plural, size } from "../../lib/format.js";
import { field, fields, input, select, values } from "../../lib/forms.js";
import { announce, button, disclosure, failure, note, progress } from "../../lib/parts.js";
import { link, poll, refresh, remember } from "../../lib/router.js";
import { tar } from "../../lib/tar.js";
import { signalFields } from "../choices.js";
import { isUnfinished, jobProgress } from "../jobs/status.js";

/** More files than this go as one archive, since a call takes only so many. */
const MAX_LOOSE = 500;
const DIFFICULT = [
  ["present", "Present"],
  ["absent", "Absent"],
  ["not_assessed", "Not assessed"],
];

/** By dataset. An upload goes on while its user looks at other pages, and shows again on their return. */
const sending = new Map();
addEventListener("beforeunload", (event) => sending.size && event.preventDefault());
addEventListener("signed-out", () => sending.forEach(({ stopper }) => stopper.abort()));

function send(id, files, options) {
  const what = `Uploading ${plural(files.length, "file")} (${size(files.reduce((sum, file) => sum + file.size, 0))})`;
  const [meter, share, stopper] = [progress("Upload", 0), h("span"), new AbortController()];
  const onProgress = (done) => ([meter.value, share.textContent] = [done, percent(done)]);
  const body = formData({ files: files.length > MAX_LOOSE ? tar(files, "files.tar") : files, ...options });
  const sent = request("POST", path`/datasets/${id}/files`, { body, onProgress, signal: stopper.signal }).finally(() =>
    sending.delete(id),
  );
  sending.set(id, {
    sent,
    stopper,
    view: h(
      "div.progress",
      h("strong", what),
      meter,
      share,
      button("Stop", () => stopper.abort()),
    ),
  });
}

export async function uploadCard({ id, task, recordings }, signal) {
  const [transfer, importing] = [h("div.stack.close"), h("div.stack.close")];
  const isEcg = task === "ecg";
  const options = fields(
    isEcg ? signalFields() : field("Difficult objects count as", select("difficult", DIFFICULT)),
    field("Put their names under", input("prefix", { placeholder: "No folder" })),
    field("Labels that the source does not assess", input("not_assessed", { placeholder: "None" })),
  );

  function take(files) {
    if (sending.has(id)) return announce("Wait for this upload to end, then add the next.", "bad");
    send(id, files, values(options));
    return watchTransfer();
  }

  async function watchTransfer() {
    const { sent, view } = sending.get(id);
    fill(transfer, view);
    try {
      const { body: job } = await sent;
      fill(transfer);
      watchImport(job);
    } catch (error) {
      fill(transfer, failure(error));
      if (signal.aborted && error.name !== "AbortError") announce(`An upload failed. ${error.message}`, "bad");
    }
  }

  function watchImport(job) {
    const line = h("div", jobProgress(job, "Importing"));
    importing.append(line);
    poll(signal, async () => {
      job = await get(path`/jobs/${job.id}`).catch(() => job);
      fill(line, jobProgress(job, "Importing"));
      if (isUnfinished(job) || signal.aborted) return true;
      const refused = job.result?.refused.count;
      if (job.result)
        announce(
          `Imported ${plural(job.result.read, "record")}${refused ? `, and refused ${plural(refused, "file")}` : ""}.`,
          refused ? "bad" : "good",
        );
      if (refused || job.result?.read === 0) remember({ tab: "Import report" });
      refresh();
      return false;
    });
  }

  const { items: imports } = await get("/jobs", { dataset: id, kind: "import", limit: 20 });
  imports.filter(isUnfinished).forEach(watchImport);
  if (sending.has(id)) watchTransfer();
  const [last] = imports;
  const fault = last?.error ?? last?.result?.label_set_error;
  const zone = h(
    "div.drop",
    { class: recordings ? "compact" : null },
    h(
      "div",
      h("strong", isEcg ? "Drop recordings here" : "Drop pictures and their annotations here"),
      h("p.hint", "Files, a folder, or zip and tar archives.", isEcg && " Patients' names and ids are not kept."),
    ),
    h(
      "div.actions",
      picker("Choose files", take, { class: recordings ? null : "primary" }),
      picker("Choose a folder", take, { folder: true }),
    ),
  );
  if (fault)
    fill(
      transfer,
      note(
        "bad",
        last.error ? "The last import failed. " : "The labels in the last import cannot be read. ",
        fault.detail ?? fault.message,
        " ",
        h("a", { href: link`/jobs/${last.id}` }, "See the job"),
      ),
    );
  return h("section.card", acceptDrops(zone, take, signal), transfer, importing, disclosure("Import options", options));
}
