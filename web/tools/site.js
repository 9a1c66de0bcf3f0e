// A built site's module, under Node.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Program } from "../site/program.js";

/** @param {string} site The folder that scripts/web.sh built. */
export async function openProgram(site) {
  return Program.start(await WebAssembly.compile(await readFile(join(site, "wakeline.wasm"))));
}

/**
 * @param {Program} program
 * @param {string} name
 * @param {string} [bubbles]
 */
export function startBuiltIn(program, name, bubbles) {
  const scene = program.ask("scenes", {}).find((known) => known.name === name);
  if (!scene) throw new Error(`there is no built-in scene ${name}`);
  program.ask("start", { scene: name, text: scene.text, bubbles });
}
