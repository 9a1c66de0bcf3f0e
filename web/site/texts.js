// Scene files that the page writes: one that shows an effect, and one with the held counts in it.

/** @import { Status } from "./program.js" */

/**
 * A scene for each effect of a file, with its name.
 * @param {string} file The built-in effects, each of which opens with `[[effect]]` and its name.
 */
export function effectScenes(file) {
  const effects = file.split(/^\[water\]/m)[0].split(/^(?=\[\[effect\]\])/m);
  return effects.slice(1).map((effect) => {
    const name = effect.match(/^name = "(\w+)"/m)?.[1] ?? "";
    return { name, text: `${effect.trim()}\n\n${stageFor(name, effect)}` };
  });
}

/**
 * @param {string} name
 * @param {string} effect
 */
function stageFor(name, effect) {
  const isOneShot = /^burst =/m.test(effect);
  const range = /^jolt =/m.test(effect) ? 24 : 9;
  const height = /on the ground|already running/.test(effect) ? -30 : -30 + range / 4;
  const motion = /per_metre/.test(effect) ? "\nvelocity = [0, 0, -2]\nspin = [0, 0, 7]" : "";
  const times = isOneShot ? Array.from({ length: 12 }, (_, index) => 0.5 + 5 * index) : [0];
  const plays = times.map((at) => `[[action]]\nat = ${at}\ndo = "play"\neffect = "${name}"\non = "source"\n`);
  return `# The rest only shows it.
[water]
surface = 0
seabed = -30
solid_seabed = true

[[body]]
name = "source"
position = [0, ${height}, 0]${motion}

[[camera]]
target = "source"
view = "orbit"
range = ${range}
rise = 2
orbit_rate = 0.1
offset_space = "world"
look_at = [0, ${range / 8}, 0]

${plays.join("\n")}`;
}

/**
 * A scene's text with these counts in its `[hold]`, and this seed, in place of its own.
 * @param {string} text
 * @param {Status["held"]} held
 * @param {string | undefined} seed
 */
export function withChoices(text, held, seed) {
  const counts = Object.entries(held).flatMap(([name, count]) => (count === null ? [] : [`${name} = ${count}\n`]));
  const replaced = [...(counts.length > 0 ? ["hold"] : []), ...(seed ? ["seed"] : [])];
  let table = "";
  const kept = text.split(/(?<=\n)/).filter((line) => {
    table = line.match(/^\s*\[+\s*["']?([a-z][\w.]*)/i)?.[1] ?? table;
    return !replaced.includes(table || (line.match(/^\s*["']?(\w+)["']?\s*[.=]/)?.[1] ?? ""));
  });
  const hold = counts.length > 0 ? `\n\n[hold]\n${counts.join("")}` : "";
  return (seed ? `seed = ${seed}\n` : "") + (hold ? kept.join("").trimEnd() + hold : kept.join(""));
}
