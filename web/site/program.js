// The `wakeline` program as a WebAssembly module. It works alike on a page and under
// Node. The other side of each request is in src/bin/wakeline/browser.

/** @typedef {"bubbles" | "torpedoes" | "cameras"} Quantity */
/** @typedef {Partial<Record<Quantity | "seed", string>>} Counts As they were typed. */
/** @typedef {Counts & { scene: string, text: string }} Choices */
/** @typedef {{ name: string, text: string, quantities: Quantity[] }} BuiltInScene */

/** @typedef {{ message: string, line: number | null }} Remark About a scene's text. */

/**
 * @typedef {object} Status
 * @property {number | null} warmedUp From 0 to 1, while a new scene is warming up.
 * @property {string} scene
 * @property {Record<Quantity, number | null>} held
 * @property {Quantity[]} quantities Those that the scene can hold.
 * @property {number | null} autoCount The bubbles that the demo holds by its own choice.
 * @property {string | null} seed The one that was asked for, in digits.
 * @property {{ text: string, answer: { quantity: Quantity, alive: number } | null } | null} search
 * @property {string[]} buttons Those of the helm that apply.
 * @property {("nextScene" | "screenshot" | "leave")[]} commands From keys, for the page to carry out.
 * @property {string | null} failure
 * @property {boolean} isPaused
 * @property {number} time
 * @property {number} alive
 * @property {number} launches
 * @property {number} hits
 * @property {boolean} isLocked
 * @property {boolean} isRiding
 * @property {number[] | null} eye The camera's position.
 * @property {number | null} speed The player's, in m/s.
 * @property {number | null} heading The player's, in radians to the left.
 */

/**
 * Each request's argument and reply.
 * @typedef {object} Requests
 * @property {[object, BuiltInScene[]]} scenes
 * @property {[object, import("./completion.js").Key[]]} keys
 * @property {[object, string]} effects
 * @property {[{ isByTouch: boolean }, null]} openPicture
 * @property {[Choices, Remark[]]} show
 * @property {[object, null]} search
 * @property {[string, null]} press
 * @property {[{ hasSlept: boolean }, Status]} frame
 * @property {[Choices, null]} start
 * @property {[number[], null]} resume
 * @property {[object, null]} warmUp
 * @property {[{ count: number }, number[]]} timeFrames
 * @property {[{ time: number, hz: number }, string]} runUntil
 */

/** @type {Quantity[]} */
export const QUANTITIES = ["bubbles", "torpedoes", "cameras"];

/** A request that was turned down, after which the program goes on. Any other error is its end. */
export class Refusal extends Error {
  /** @param {{ message: string, key: keyof Counts | "text" | null, line: number | null }} reply */
  constructor({ message, key, line }) {
    super(message);
    this.key = key;
    this.line = line;
  }
}

export class Program {
  /**
   * @param {WebAssembly.Module} module
   * @param {WebAssembly.ModuleImports} loader miniquad's functions, where there is a picture.
   */
  static async start(module, loader = {}) {
    const absent = WebAssembly.Module.imports(module).map(({ name }) => [
      name,
      () => {
        throw new Error(`there is no ${name} here`);
      },
    ]);
    const env = { ...Object.fromEntries(absent), ...loader, milliseconds_now: () => performance.now() };
    return new Program(await WebAssembly.instantiate(module, { env }));
  }

  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.exports = /** @type {WakelineExports} */ (instance.exports);
  }

  /**
   * @template {keyof Requests} Name
   * @param {Name} name
   * @param {Requests[Name][0]} argument
   * @returns {Requests[Name][1]}
   */
  ask(name, argument) {
    // Half of a surrogate pair is no text to Rust; encoding it turns it into U+FFFD.
    /** @type {(key: string, value: unknown) => unknown} */
    const wellFormed = (_, value) => (typeof value === "string" ? decoder.decode(encoder.encode(value)) : value);
    const request = encoder.encode(JSON.stringify({ [name]: argument }, wellFormed));
    this.#mailbox(request.length).set(request);
    const reply = JSON.parse(decoder.decode(this.#mailbox(this.exports.answer())));
    if (reply.refusal) throw new Refusal(reply.refusal);
    return reply.value;
  }

  /** @param {number} length */
  #mailbox(length) {
    // This may grow the memory, which replaces its buffer, so it comes first.
    const address = this.exports.mailbox(length) >>> 0;
    return new Uint8Array(this.exports.memory.buffer, address, length);
  }
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();
