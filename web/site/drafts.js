// What has been typed, kept through a reload. A scene may have several drafts, and an edit of the plain
// scene, of a link or of a file always starts a new one, so none is ever overwritten.

/** @import { BuiltInScene } from "./program.js" */

const MOST_DRAFTS = 50;

/** Those that the browser would not store, which last as long as the page. @type {Map<string, string>} */
const unstored = new Map();

/**
 * Every key that a draft of the scene can be stored under.
 * @param {BuiltInScene} scene
 */
export const keysOf = (scene) =>
  Array.from({ length: MOST_DRAFTS }, (_, index) => `wakeline.draft.${scene.name}${index ? `.${index + 1}` : ""}`);

/**
 * @param {string} key
 * @returns {string | undefined}
 */
export function read(key) {
  try {
    return unstored.get(key) ?? localStorage.getItem(key) ?? undefined;
  } catch {
    // Storage is turned off, so nothing was ever put there.
    return undefined;
  }
}

/** @param {BuiltInScene} scene */
export const draftsOf = (scene) => keysOf(scene).filter((key) => read(key) !== undefined);

/**
 * A key for a new draft. Past the limit it is one that is never stored.
 * @param {BuiltInScene} scene
 */
export function newKey(scene) {
  return keysOf(scene).find((key) => read(key) === undefined) ?? `unstored.${unstored.size}`;
}

/**
 * @param {string} key
 * @param {string | undefined} text With none, the draft is deleted.
 */
export function keep(key, text) {
  unstored.delete(key);
  try {
    if (text === undefined) localStorage.removeItem(key);
    else if (key.startsWith("unstored.")) unstored.set(key, text);
    else localStorage.setItem(key, text);
  } catch {
    if (text !== undefined) unstored.set(key, text);
  }
}

/** @param {string | undefined} key */
export const isUnstored = (key) => key !== undefined && unstored.has(key);

/**
 * The draft that this tab was last editing in a scene. It is in the tab's history, so it lasts through a
 * reload and is no part of a link.
 * @param {BuiltInScene} scene
 * @returns {string | undefined}
 */
export const currentKey = (scene) => history.state?.drafts?.[scene.name];

/**
 * @param {BuiltInScene} scene
 * @param {string | undefined} key
 */
export function setCurrentKey(scene, key) {
  if (key !== currentKey(scene)) history.replaceState({ drafts: { ...history.state?.drafts, [scene.name]: key } }, "");
}

addEventListener("beforeunload", (event) => {
  if (unstored.size > 0) event.preventDefault();
});
