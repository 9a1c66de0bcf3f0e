// The page's elements, and the notice in the middle of the picture.

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} called ${id}`);
  return found;
}

/**
 * Screen readers announce every assignment, so an unchanged text is left alone.
 * @param {HTMLElement} place
 * @param {string} text
 */
export function write(place, text) {
  if (place.textContent !== text) place.textContent = text;
}

/**
 * @param {Blob} contents
 * @param {string} name
 */
export function download(contents, name) {
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const notice = element("notice", HTMLElement);
const noticeText = element("notice-text", HTMLElement);
const progress = element("progress", HTMLProgressElement);
const reload = element("reload", HTMLButtonElement);
reload.addEventListener("click", () => location.reload());

/**
 * @param {string} text
 * @param {number} done From 0 to 1, or NaN if that is unknown.
 */
export function showProgress(text, done) {
  write(noticeText, text);
  notice.hidden = progress.hidden = false;
  if (Number.isFinite(done)) progress.value = done;
  else progress.removeAttribute("value");
}

export function hideProgress() {
  notice.hidden = true;
}

/** @param {string} text Why the demo cannot go on. */
export function showEnd(text) {
  write(noticeText, text);
  notice.hidden = reload.hidden = false;
  progress.hidden = true;
}
