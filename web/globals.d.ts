// What the page takes from miniquad's loader, gl.js, and from the module.

type WakelineExports = {
  memory: WebAssembly.Memory;
  mailbox(length: number): number;
  answer(): number;
  resize(width: number, height: number): void;
  focus(hasFocus: boolean): void;
};

declare var wasm_exports: WakelineExports;
declare var wasm_memory: WebAssembly.Memory;
declare var importObject: { env: WebAssembly.ModuleImports & { glGetString(name: number): number } };
declare function resize(canvas: HTMLCanvasElement, onResize: WakelineExports["resize"]): void;
declare var dpi_scale: () => number;
