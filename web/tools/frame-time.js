// node web/tools/frame-time.js SITE WAKELINE [SCENE [BUBBLES]]
//
// Times a frame in WebAssembly against a native `wakeline` on `wide` and one thread, in turns.

import { execFileSync } from "node:child_process";
import { openProgram, startBuiltIn } from "./site.js";

/** @param {number[]} samples */
const median = (samples) => [...samples].sort((a, b) => a - b)[samples.length >> 1];

const TURNS = 15;
const FRAMES = 240;

const [site, native, scene = "swirl", bubbles = "1M"] = process.argv.slice(2);
const program = await openProgram(site);

function inWasm() {
  startBuiltIn(program, scene, bubbles);
  program.ask("warmUp", {});
  return median(program.ask("timeFrames", { count: FRAMES }));
}

function natively() {
  const flags = ["--bubbles", bubbles, "--simd", "wide", "--threads", "1", "--steps", `${FRAMES}`, "--json", "-"];
  const report = JSON.parse(execFileSync(native, ["bench", scene, ...flags], { encoding: "utf8" }));
  return Number(report.rows[0].frame_ms.p50);
}

/** @param {number[]} values */
const summary = (values) =>
  `${median(values).toFixed(2)} (${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)})`;

const turns = Array.from({ length: TURNS }, () => ({ wasm: inWasm(), native: natively() }));
console.log(`${scene} at ${bubbles}, medians and ranges of ${TURNS} turns`);
console.log(`wasm    ${summary(turns.map((turn) => turn.wasm))} ms`);
console.log(`native  ${summary(turns.map((turn) => turn.native))} ms`);
console.log(`ratio   ${summary(turns.map((turn) => turn.wasm / turn.native))}`);
