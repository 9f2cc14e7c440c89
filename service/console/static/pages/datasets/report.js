// The import report: what was read, and whatever was left out or looks wrong.

import { h } from "../../lib/dom.js";
import { plain, whole, words } from "../../lib/format.js";
import { bullets, disclosure, empty, hint, note, tiles } from "../../lib/parts.js";
import { column, numbers, table } from "../../lib/tables.js";

const OPEN_UP_TO = 8;
const TITLES = {
  refused: "Refused files",
  ignored: "Files that are part of no record",
  label_tables: "Label tables among the files (add one under Labels)",
  already_imported: "Records that were there already",
  unfit: "Records unfit to train on",
  duplicate_signals: "Records with identical copies",
  corrected: "Records corrected after an audit",
};

function item(value) {
  const subject = value.file ?? value.record;
  return subject && value.message ? [h("code", subject), ` ${value.message}`] : plain(value);
}

/** Each list in this part of a report that is not empty, and its notes. */
export function remarks(part) {
  const lists = Object.entries(part).filter(([, list]) => list?.count > 0 && Array.isArray(list.items));
  return [
    (part.notes ?? []).map(({ message }) => note("warn", message)),
    lists.map(([name, { count, items }]) => {
      const element = disclosure(
        `${TITLES[name] ?? words(name)}: ${whole(count)}`,
        bullets(items.map(item)),
        count > items.length && hint(`And ${whole(count - items.length)} more.`),
      );
      return Object.assign(element, { open: name === "refused" || count <= OPEN_UP_TO });
    }),
  ];
}

export function importReport({ files, recordings }) {
  if (!recordings.count && !files.refused.count && !files.ignored.count && !files.label_tables.count)
    return empty("Nothing has been imported yet");
  const warnings = Object.entries(recordings.warnings);
  const columns = [column("Warning on quality", ([code]) => words(code)), numbers("Records", ([, count]) => count)];
  return [
    tiles([
      ["Records", whole(recordings.count)],
      ["Refused files", whole(files.refused.count)],
      ["Unfit to train on", whole(recordings.unfit.count)],
      ["With copies", whole(recordings.duplicate_signals.count)],
    ]),
    remarks(files),
    remarks(recordings),
    warnings.length > 0 && h("div.narrow", table("Warnings", columns, warnings)),
  ];
}
