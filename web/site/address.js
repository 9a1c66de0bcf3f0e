// The choices in the page's address, so that a link shows others the same thing.

import { QUANTITIES } from "./program.js";

/** @import { BuiltInScene, Counts } from "./program.js" */

const DEFAULT_SCENE = "aqua";
/** No name or number is nearly so long. */
const LONGEST_VALUE = 40;
/** @type {(keyof Counts)[]} */
const COUNT_KEYS = [...QUANTITIES, "seed"];

/**
 * What is wrong with a value, short enough to show.
 * @param {string} key
 * @param {string} value
 * @param {string} problem
 */
export function complaint(key, value, problem) {
  const shown = value.length > LONGEST_VALUE ? `${value.slice(0, LONGEST_VALUE)}…` : value;
  // Controls and marks of direction would garble the rest of the message.
  return `${key} “${shown.replace(/\p{C}/gu, "\ufffd")}” was not used: ${problem}`;
}

/**
 * Keys that it does not know are passed over, as other sites add their own to links.
 * @param {BuiltInScene[]} scenes
 */
export function readAddress(scenes) {
  const query = new URLSearchParams(location.search);
  /** @type {string[]} */
  const problems = [];
  /** @param {string} key */
  const given = (key) => {
    const value = query.getAll(key).at(-1)?.trim();
    if (!value || value.length <= LONGEST_VALUE) return value || undefined;
    problems.push(complaint(key, value, `it is over the limit of ${LONGEST_VALUE} characters`));
    return undefined;
  };

  const name = given("scene") ?? DEFAULT_SCENE;
  const named = scenes.find((scene) => scene.name === name.toLowerCase());
  if (!named) problems.push(complaint("scene", name, `the scenes are ${scenes.map((its) => its.name).join(", ")}`));
  const scene = named ?? scenes.find((scene) => scene.name === DEFAULT_SCENE) ?? scenes[0];
  /** @type {Counts} */
  const counts = {};
  for (const key of COUNT_KEYS) counts[key] = ownAsAbsent(given(key) ?? "");
  return { scene, counts, problems, isEditing: query.has("edit") };
}

/** @param {string} typed A count. Nothing, or `own` as `bench` has it, leaves it to the scene. */
export function ownAsAbsent(typed) {
  return /^\s*(own)?\s*$/i.test(typed) ? undefined : typed.trim();
}

/**
 * @param {string} scene
 * @param {Counts} counts
 * @param {boolean} isEditing
 */
export function writeAddress(scene, counts, isEditing) {
  const query = new URLSearchParams({ scene });
  for (const key of COUNT_KEYS) if (counts[key]) query.set(key, counts[key]);
  const search = `?${query}${isEditing ? "&edit" : ""}`;
  if (search !== location.search) history.replaceState(null, "", search);
}
