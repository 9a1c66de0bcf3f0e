// What has been typed for each built-in scene, kept through a reload.

/** @import { BuiltInScene } from "./program.js" */

/** Those that the browser would not store, which last as long as the page. @type {Map<string, string>} */
const unstored = new Map();

/** @param {BuiltInScene} scene */
export const draftKey = (scene) => `wakeline.draft.${scene.name}`;

/**
 * The scene as it was last typed, or else as it is built in.
 * @param {BuiltInScene} scene
 */
export function textOf(scene) {
  try {
    return unstored.get(scene.name) ?? localStorage.getItem(draftKey(scene)) ?? scene.text;
  } catch {
    // Storage is turned off, so nothing was ever put there.
    return scene.text;
  }
}

/**
 * @param {BuiltInScene} scene
 * @param {string} text
 */
export function keep(scene, text) {
  try {
    if (text === scene.text) localStorage.removeItem(draftKey(scene));
    else localStorage.setItem(draftKey(scene), text);
    unstored.delete(scene.name);
  } catch {
    unstored.set(scene.name, text);
  }
}

/** @param {BuiltInScene} scene */
export const isUnstored = (scene) => unstored.has(scene.name);

addEventListener("beforeunload", (event) => {
  if (unstored.size > 0) event.preventDefault();
});
