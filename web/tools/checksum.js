// node web/tools/checksum.js SITE SCENE|SAVED.run SECONDS
//
// Runs to that time at 20 Hz in WebAssembly, and prints the checksum, as examples/checksum.rs does.

import { readFile } from "node:fs/promises";
import { openProgram, startBuiltIn } from "./site.js";

const [site, source, seconds] = process.argv.slice(2);
const program = await openProgram(site);
if (source.endsWith(".run")) program.ask("resume", [...(await readFile(source))]);
else startBuiltIn(program, source);
console.log(program.ask("runUntil", { time: Number(seconds), hz: 20 }));
