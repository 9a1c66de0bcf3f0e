// Which keys of a scene file may go at a place in its text.

/** @typedef {[table: string, name: string, meaning: string]} Key As `Scene::keys` gives them. */

const TOKEN = /#.*|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|[\w-]+|\S|\n/g;

/**
 * The tables that a key would be in if it were typed after this text, outermost first. There are none
 * where a value or a comment is being typed.
 * @param {string} before
 * @returns {string[] | undefined}
 */
export function tablesAfter(before) {
  /** The last header, and the parts of the key that is being typed or given its value. @type {string[]} */
  let header = [];
  /** @type {string[]} */
  let key = [];
  /** The lists and inline tables that are open. @type {{ bracket: string, key: string[] }[]} */
  const open = [];
  let expects = "key";
  for (const [token] of before.matchAll(TOKEN)) {
    const isInTable = open.at(-1)?.bracket === "{";
    if ((token === "\n" && open.length === 0) || (token === "," && isInTable)) {
      if (expects === "header") header = key;
      [expects, key] = ["key", []];
    } else if (token.startsWith("#")) {
      if (before.endsWith(token)) return undefined;
    } else if (expects !== "value" && /^[\w"'-]/.test(token)) key.push(token.replace(/["']/g, ""));
    else if (token === "[" && expects !== "value") expects = "header";
    else if (token === "=") expects = "value";
    else if (token === "[" || token === "{") {
      open.push({ bracket: token, key });
      [expects, key] = [token === "{" ? "key" : "value", []];
    } else if ((token === "]" || token === "}") && expects !== "header") {
      open.pop();
      [expects, key] = ["value", []];
    }
  }
  if (expects === "value") return undefined;
  return expects === "header" ? key : [...header, ...open.flatMap((its) => its.key), ...key];
}

/**
 * The keys that may be typed after this text, each with its meaning in plain text.
 * @param {Key[]} keys
 * @param {string} before
 */
export function keysAfter(keys, before) {
  const tables = tablesAfter(before);
  if (!tables) return [];
  const names = [tables.slice(-2).join("."), tables.at(-1)];
  const table = names.find((name) => keys.some(([its]) => its === name));
  const own = keys.filter(([its]) => its === table);
  return own.map(([, name, meaning]) => ({ name, meaning: meaning.replace(/\]\([^)]*\)|\[|(?<=`)\]|`/g, "") }));
}
