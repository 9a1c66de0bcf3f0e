// Opening a scene file, by the button or by a drop.

import { MOST_BYTES, TOO_LONG } from "./link.js";
import { element } from "./page.js";

const chooser = element("file", HTMLInputElement);

/** @param {(file: File) => void} open */
export function listenForFiles(open) {
  element("open", HTMLElement).addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    if (chooser.files?.[0]) open(chooser.files[0]);
    // Choosing the same file again has to count as a change.
    chooser.value = "";
  });
  /** @param {DragEvent} event */
  const takeFiles = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop" && event.dataTransfer.files[0]) open(event.dataTransfer.files[0]);
  };
  // They are captured, or the editor would paste a file into its draft.
  addEventListener("dragover", takeFiles, true);
  addEventListener("drop", takeFiles, true);
}

/**
 * A file's text, in UTF-8, or in UTF-16 with a byte-order mark. It rejects with a reason that can be shown.
 * @param {File} file
 * @returns {Promise<string>}
 */
export async function readText(file) {
  if (file.size > MOST_BYTES) throw new Error(TOO_LONG);
  const reader = new FileReader();
  await new Promise((done) => {
    reader.onloadend = done;
    reader.readAsText(file);
  });
  if (typeof reader.result !== "string") throw new Error("it could not be read");
  if (reader.result.includes("\0") || reader.result.includes("\ufffd")) {
    throw new Error("it is not UTF-8 text; save it as UTF-8");
  }
  return reader.result;
}
