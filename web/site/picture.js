// The canvas and its frames. miniquad's loader expects to own the whole page, so this also keeps it
// from the keys, pastes and drops that belong to the browser and the editor.

import { download, element } from "./page.js";

/** @import { Program, Status } from "./program.js" */

export const canvas = element("glcanvas", HTMLCanvasElement);

/** Makes the context before the loader can, and gives the loader's functions for the module. */
export function openContext() {
  // The renderer draws off the screen, with a depth buffer and antialiasing of its own.
  const options = { alpha: false, antialias: false, depth: false, powerPreference: "high-performance" };
  const context = canvas.getContext("webgl2", options);
  if (!(context instanceof WebGL2RenderingContext)) {
    throw new Error("This browser has no WebGL 2, or has it turned off. Wakeline needs it to draw.");
  }
  // The demo draws less on a software driver, and most browsers name the driver only this way.
  const unmasked = context.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
  const { env } = importObject;
  /** @param {number} name */
  const glGetString = (name) => env.glGetString(name === context.RENDERER ? (unmasked ?? name) : name);
  return { ...env, glGetString };
}

/** Fires `frame` after each frame, and `end` when there will be no more. */
export class Picture extends EventTarget {
  /** Of the last frame. @type {Status | undefined} */
  status;
  /** Why it ended, if it has. @type {string | undefined} */
  ending;
  /** While this is set there are no frames, and the CPU is free. */
  isResting = false;
  /** Whether the last frame came after a time with none. */
  hadSlept = false;
  #program;
  #hasSlept = false;

  /** @param {Program} program */
  constructor(program) {
    super();
    this.#program = program;
    wasm_exports = program.exports;
    wasm_memory = program.exports.memory;
    const hasRoomAndKeyboard = matchMedia("(min-width: 700px) and (pointer: fine)").matches;
    program.ask("openPicture", { showsKeys: hasRoomAndKeyboard });
    leaveThePageItsEvents();
    followSize();
    canvas.addEventListener("blur", () => this.ending || program.exports.focus(false));
    canvas.addEventListener("webglcontextlost", () =>
      this.end("The browser took away the graphics context, as it may when memory is short."),
    );
    document.addEventListener("visibilitychange", () => {
      this.#hasSlept = true;
    });
    requestAnimationFrame(this.#frame);
  }

  /** @param {string} reason */
  end(reason) {
    if (this.ending) return;
    this.ending = reason;
    // The loader goes on sending events, and a module that has trapped must get none.
    wasm_exports = new Proxy({ ...wasm_exports }, { get: () => () => {} });
    this.dispatchEvent(new Event("end"));
  }

  #frame = () => {
    if (this.ending) return;
    requestAnimationFrame(this.#frame);
    if (document.hidden || this.isResting) {
      this.#hasSlept = true;
      return;
    }
    try {
      this.status = this.#program.ask("frame", { hasSlept: this.#hasSlept });
    } catch (error) {
      this.end(`The demo stopped, perhaps for want of memory (${error}).`);
      return;
    }
    [this.hadSlept, this.#hasSlept] = [this.#hasSlept, false];
    // The canvas keeps its pixels only until this callback returns.
    if (this.status.commands.includes("screenshot")) canvas.toBlob((png) => png && download(png, "wakeline.png"));
    this.dispatchEvent(new Event("frame"));
  };
}

function followSize() {
  const fit = () => resize(canvas, wasm_exports.resize);
  new ResizeObserver(fit).observe(canvas);
  const followDensity = () => {
    fit();
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followDensity, { once: true });
  };
  followDensity();
}

function leaveThePageItsEvents() {
  /** @param {KeyboardEvent} event */
  const isTheBrowsers = ({ ctrlKey, metaKey, altKey, shiftKey, key }) =>
    ctrlKey || metaKey || altKey || /^F\d/.test(key) || (shiftKey && key === "Tab");
  const { onkeydown } = canvas;
  canvas.onkeydown = (event) => {
    if (!isTheBrowsers(event)) onkeydown?.call(canvas, event);
  };
  // A browser's key codes go by place on every layout, so characters would only count twice.
  canvas.onkeypress = null;
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  // The loader cancels a touch, and with it the focus that it would have given.
  canvas.addEventListener("pointerdown", () => canvas.focus());
  document.addEventListener("paste", (event) => event.stopPropagation());
  window.ondrop = window.ondragover = null;
}
