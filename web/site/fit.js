// "How many fit?" It has two answers: what the CPU can step and pack in a 60 Hz frame, which is the
// `frame_ms` of `wakeline bench`, and what this window really shows at 60 Hz.

import { Refusal } from "./program.js";
import { largestThatFits } from "./search.js";

/** @import { Picture } from "./picture.js" */
/** @import { Choices, Program, Quantity } from "./program.js" */

const FRAME_MS = 1000 / 60;
/** A display's frames come at its own pace, so one dropped in twenty still counts as 60 Hz. */
const SLACK = 1.05;
/** The first frames of a scene grow its buffers. */
const FRAMES_SKIPPED = 4;
const SAMPLE_MS = 800;
/** @type {Record<Quantity, number>} */
const LEAST = { bubbles: 1000, torpedoes: 100, cameras: 100 };

/**
 * @typedef {object} Search
 * @property {Program} program
 * @property {Picture} picture
 * @property {Choices} choices
 * @property {Quantity} quantity The count to vary.
 * @property {AbortSignal} signal
 * @property {(text: string) => void} say
 */

/** @param {number} count */
const grouped = (count) => count.toLocaleString("en");

/**
 * Gives the answer in words, and the count that is shown at 60 Hz: 0 if there is none.
 * @param {Search} search
 */
export async function howManyFit(search) {
  const { quantity } = search;
  const least = `even ${grouped(LEAST[quantity])}`;
  const simulated = await mostSimulated(search);
  const { shown, rateAtLeast } = await mostShown(search, simulated);
  const onScreen = shown
    ? `About ${grouped(shown)} ${quantity} fit a 60 Hz frame in this window.`
    : `None fit a 60 Hz frame in this window: with ${least} ${quantity} it shows ${rateAtLeast} frames a second.`;
  const onCpu = simulated
    ? `With no drawing, one thread steps and packs ${grouped(simulated)} in that time.`
    : `With no drawing, one thread cannot step and pack ${least} in that time.`;
  return { shown, answer: `${onScreen} ${onCpu}` };
}

/** @param {Search} search */
async function mostSimulated({ program, picture, choices, quantity, signal, say }) {
  const worker = new Worker("fit-worker.js", { type: "module" });
  /** @param {number} count */
  const fits = async (count) => {
    say(`Simulating ${grouped(count)} ${quantity}…`);
    worker.postMessage({ module: program.module, choices: { ...choices, [quantity]: String(count) } });
    const reply = await next(worker, ["message", "error"], signal);
    if (!(reply instanceof MessageEvent)) throw new Error("this browser could not start a worker");
    return reply.data <= FRAME_MS;
  };
  picture.isResting = true;
  try {
    return await largestThatFits(fits, LEAST[quantity], 100 * LEAST[quantity]);
  } finally {
    picture.isResting = false;
    worker.terminate();
  }
}

/**
 * @param {Search} search
 * @param {number} simulated
 */
async function mostShown({ program, picture, choices, quantity, signal, say }, simulated) {
  let rateAtLeast = 0;
  /** @param {number} count */
  const fits = async (count) => {
    say(`Drawing ${grouped(count)} ${quantity}…`);
    try {
      program.ask("show", { ...choices, [quantity]: String(count) });
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
    const frameMs = await meanFrame(picture, signal);
    rateAtLeast ||= Math.round(1000 / frameMs);
    return frameMs <= SLACK * FRAME_MS;
  };
  return { shown: await largestThatFits(fits, LEAST[quantity], simulated / 2), rateAtLeast };
}

/**
 * The mean time between frames, in milliseconds. A warm-up, a pause or a hidden tab starts it anew.
 * @param {Picture} picture
 * @param {AbortSignal} signal
 */
async function meanFrame(picture, signal) {
  let [frames, start] = [-FRAMES_SKIPPED, 0];
  for (;;) {
    await next(picture, ["frame"], signal);
    const isSteady = picture.status?.warmedUp === null && !picture.status.isPaused && !picture.hadSlept;
    frames = isSteady ? frames + 1 : -FRAMES_SKIPPED;
    if (frames <= 0) start = performance.now();
    else if (performance.now() - start >= SAMPLE_MS) return (performance.now() - start) / frames;
  }
}

/**
 * The next event of any of these types. It rejects if the signal comes first.
 * @param {EventTarget} target
 * @param {string[]} types
 * @param {AbortSignal} signal
 * @returns {Promise<Event>}
 */
async function next(target, types, signal) {
  signal.throwIfAborted();
  const waiting = new AbortController();
  const options = { signal: waiting.signal };
  try {
    return await new Promise((resolve, reject) => {
      for (const type of types) target.addEventListener(type, resolve, options);
      signal.addEventListener("abort", () => reject(signal.reason), options);
    });
  } finally {
    waiting.abort();
  }
}
