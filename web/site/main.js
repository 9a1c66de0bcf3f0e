// The page's way in: the demo, or with `?check` a checksum to compare with a native build's.

import { readAddress } from "./address.js";
import { Demo } from "./demo.js";
import { loadModule } from "./load.js";
import { element, showEnd } from "./page.js";
import { openContext } from "./picture.js";
import { Program } from "./program.js";

const CHECK = { time: 8, hz: 64 };

/** @param {Program} program */
async function check(program) {
  const { scene, text, counts, problems } = await readAddress(program.ask("scenes", {}));
  if (problems.length > 0) throw new Error(problems.join(" "));
  program.ask("start", { ...counts, scene: scene.name, text: text ?? scene.text });
  const textContent = program.ask("runUntil", CHECK);
  showEnd(`The checksum of ${scene.name} after ${CHECK.time} s at ${CHECK.hz} Hz:`);
  element("notice-text", HTMLElement).after(
    Object.assign(document.createElement("p"), { id: "checksum", textContent }),
  );
}

/** The running demo, for tests and for a look from the console. @type {Demo | undefined} */
export let demo;

try {
  if (new URLSearchParams(location.search).has("check")) {
    await check(await Program.start(await loadModule()));
  } else {
    const loader = openContext();
    const program = await Program.start(await loadModule(), loader);
    const scenes = program.ask("scenes", {});
    demo = new Demo(program, scenes, await readAddress(scenes));
  }
} catch (error) {
  showEnd(error instanceof Error ? error.message : String(error));
}
