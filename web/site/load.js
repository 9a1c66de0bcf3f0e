// Fetching and compiling the module.

import { showProgress } from "./page.js";

/** A module whose one type is a function that takes a `v128`. */
const SIMD_PROBE = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 1, 5, 1, 0x60, 1, 0x7b, 0];

export async function loadModule() {
  if (!globalThis.WebAssembly?.validate(new Uint8Array(SIMD_PROBE))) {
    throw new Error(
      "This browser has no WebAssembly SIMD, which Wakeline needs. It came with Chrome 91, Firefox 89 and Safari 16.4.",
    );
  }
  showProgress("Loading Wakeline", Number.NaN);
  // Compiling as it streams would need the server to know the file's type, and not all do.
  const bytes = await fetchWithProgress("wakeline.wasm").catch((/** @type {Error} */ error) => {
    throw new Error(`wakeline.wasm could not be fetched: ${error.message}.`);
  });
  return WebAssembly.compile(bytes).catch((/** @type {Error} */ error) => {
    throw new Error(`wakeline.wasm is damaged, or too new for this browser: ${error.message}.`);
  });
}

/** @param {string} address */
async function fetchWithProgress(address) {
  const { ok, status, body, headers } = await fetch(address);
  if (!ok || !body) throw new Error(`the server answered ${status}`);
  // A compressed response states its length before it is unpacked, which is no measure of ours.
  const total = headers.has("Content-Encoding") ? 0 : Number(headers.get("Content-Length"));
  let received = 0;
  /** @type {TransformStream<Uint8Array, Uint8Array>} */
  const counter = new TransformStream({
    transform(chunk, controller) {
      received += chunk.length;
      showProgress(`Loading Wakeline: ${(received / 1e6).toFixed(1)} MB`, received / total);
      controller.enqueue(chunk);
    },
  });
  return new Response(body.pipeThrough(counter)).arrayBuffer();
}
