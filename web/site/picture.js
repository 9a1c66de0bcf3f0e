// The canvas and its frames. miniquad's loader expects to own the whole page, so this also keeps it
// from the keys, pastes and drops that belong to the browser and the editor.

import { download, element } from "./page.js";

/** @import { Program, Status } from "./program.js" */

/** In pixels to a point. A denser picture costs far more to draw, and looks no different. */
const FINEST_DENSITY = 2;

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
  // The loader sizes the canvas and scales the pointer by this global.
  dpi_scale = () => Math.min(devicePixelRatio, FINEST_DENSITY);
  return { ...env, glGetString, dpi_scale };
}

/** Fires `frame` after each frame, and `end` when there will be no more. */
export class Picture extends EventTarget {
  /** Of the last frame. @type {Status | undefined} */
  status;
  /** Why it ended, if it has. @type {string | undefined} */
  ending;
  #program;
  #hasSlept = false;

  /** @param {Program} program */
  constructor(program) {
    super();
    this.#program = program;
    wasm_exports = program.exports;
    wasm_memory = program.exports.memory;
    program.ask("openPicture", { isByTouch: matchMedia("(pointer: coarse)").matches });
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
    if (document.hidden) {
      this.#hasSlept = true;
      return;
    }
    try {
      this.status = this.#program.ask("frame", { hasSlept: this.#hasSlept });
    } catch (error) {
      this.end(`The demo stopped, perhaps for want of memory (${error}).`);
      return;
    }
    this.#hasSlept = false;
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
  // A click that only comes back to the picture does not fire.
  let hadFocus = true;
  const { onmousedown } = canvas;
  canvas.onmousedown = (event) => {
    if (hadFocus) onmousedown?.call(canvas, event);
  };
  canvas.addEventListener("pointerdown", ({ pointerId }) => {
    hadFocus = document.activeElement === canvas;
    // The loader cancels a touch, and with it the focus that it would have given.
    canvas.focus();
    // A drag may end outside the picture.
    canvas.setPointerCapture(pointerId);
  });
  document.addEventListener("paste", (event) => event.stopPropagation());
  window.ondrop = window.ondragover = null;
}
