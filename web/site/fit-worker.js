// Times frames with no picture, away from the page's thread. Each message is one trial.

import { Program, Refusal } from "./program.js";
import { median } from "./search.js";

/** @import { Choices } from "./program.js" */

/** Enough to take in two ticks of turbulence. */
const FRAMES = 21;

/** @type {Program | undefined} */
let program;

/** @param {MessageEvent<{ module: WebAssembly.Module, choices: Choices }>} message */
self.onmessage = async ({ data: { module, choices } }) => {
  try {
    program ??= await Program.start(module);
    program.ask("start", choices);
    program.ask("warmUp", {});
    postMessage(median(program.ask("timeFrames", { count: FRAMES })));
  } catch (error) {
    // A count that is refused does not fit, and nor does one that uses up the memory.
    if (!(error instanceof Refusal)) program = undefined;
    postMessage(Number.POSITIVE_INFINITY);
  }
};
