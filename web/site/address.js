// The choices in the page's address, so that a link shows others the same thing.

import { LONGEST_TEXT, packText, unpackText } from "./link.js";
import { QUANTITIES } from "./program.js";

/** @import { BuiltInScene, Counts } from "./program.js" */

const DEFAULT_SCENE = "aqua";
/** The text is in the fragment, which has room for it and is never sent to the server. */
const TEXT_PREFIX = "#text=";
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
export async function readAddress(scenes) {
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
  /** @type {string | undefined} */
  let text;
  try {
    if (location.hash.startsWith(TEXT_PREFIX)) text = await unpackText(location.hash.slice(TEXT_PREFIX.length));
  } catch (error) {
    problems.push(`The scene in this link was not used: ${error instanceof Error ? error.message : error}.`);
  }
  return { scene, text, counts, problems, isEditing: query.has("edit") };
}

/** @param {string} typed A count. Nothing, or `own` as `bench` has it, leaves it to the scene. */
export function ownAsAbsent(typed) {
  return /^\s*(own)?\s*$/i.test(typed) ? undefined : typed.trim();
}

/** The last write that was begun. An earlier one that ends after it must not undo it. */
let latestWrite = 0;

/**
 * @param {BuiltInScene} scene
 * @param {string} text
 * @param {Counts} counts
 * @param {boolean} isEditing
 */
export async function writeAddress(scene, text, counts, isEditing) {
  const thisWrite = ++latestWrite;
  const query = new URLSearchParams({ scene: scene.name });
  for (const key of COUNT_KEYS) if (counts[key]) query.set(key, counts[key]);
  const fragment = text === scene.text || text.length > LONGEST_TEXT ? "" : TEXT_PREFIX + (await packText(text));
  const address = `?${query}${isEditing ? "&edit" : ""}${fragment}`;
  if (thisWrite === latestWrite && address !== location.search + location.hash) {
    history.replaceState(history.state, "", address);
  }
}

// A link that differs from the address only in its text does not load the page again by itself.
addEventListener("hashchange", () => location.reload());
