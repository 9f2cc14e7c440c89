// Choosing and dropping files.

import { h } from "./dom.js";
import { attempt, button } from "./parts.js";

/** A file of a folder is named by its path, since that is how label tables and annotations refer to it. */
const withPath = (file, path) => (path ? new File([file], path) : file);

export function picker(text, take, { folder = false, ...attributes } = {}) {
  const onchange = attempt(() => {
    const files = [...chooser.files].map((file) => withPath(file, file.webkitRelativePath));
    chooser.value = "";
    return files.length && take(files);
  });
  const chooser = h("input", { type: "file", multiple: true, webkitdirectory: folder, hidden: true, onchange });
  return [button(text, () => chooser.click(), attributes), chooser];
}

/** Until the page is left, files dropped anywhere on it go to `take`, and `zone` lights up under a drag. */
export function acceptDrops(zone, take, signal) {
  const light = (on) => (event) => zone.classList.toggle("dragging", on && event.dataTransfer.types.includes("Files"));
  addEventListener("dragover", light(true), { signal });
  addEventListener("dragleave", light(false), { signal });
  const drop = attempt(async (event) => {
    light(false)(event);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const files = await Promise.all(
      items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? walk(item.webkitGetAsEntry()) : item.getAsFile())),
    );
    if (files.flat().length) await take(files.flat());
  });
  addEventListener("drop", drop, { signal });
  return zone;
}

async function walk(entry) {
  if (entry.isFile) return [withPath(await new Promise((...ends) => entry.file(...ends)), entry.fullPath.slice(1))];
  const reader = entry.createReader();
  const files = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    files.push(await Promise.all(some.map(walk)));
  }
  return files.flat(2);
}

// Or the browser would leave the console to show a file that missed its mark.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
