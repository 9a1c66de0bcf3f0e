// The scene's TOML beside the picture.

import { draftKey, isUnstored, keep, textOf } from "./drafts.js";
import { download, element, write } from "./page.js";

/** @import { BuiltInScene } from "./program.js" */

/** The pause in typing after which the text is run. */
const PAUSE_MS = 500;

const pane = element("editor", HTMLElement);
const source = element("source", HTMLTextAreaElement);
const gutter = element("gutter", HTMLElement);
const verdict = element("verdict", HTMLElement);
const opener = element("edit", HTMLButtonElement);
const startOver = element("start-over", HTMLButtonElement);
const goToLine = element("go-to-line", HTMLButtonElement);

/** Fires `edit` when there is new text to run, and `toggle` when it opens or closes. */
export class Editor extends EventTarget {
  #scene;
  /** @type {number | null} */
  #faultyLine = null;
  #lineCount = 1;
  #timer = 0;

  /** @param {BuiltInScene} scene */
  constructor(scene) {
    super();
    this.#scene = scene;
    this.load(scene);
    source.addEventListener("input", () => this.#keepAndRun());
    source.addEventListener("scroll", () => this.#numberLines());
    new ResizeObserver(() => this.#numberLines()).observe(source);
    opener.addEventListener("click", () => this.#toggle());
    element("close", HTMLElement).addEventListener("click", () => this.#toggle());
    pane.addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && this.#toggle());
    element("download", HTMLElement).addEventListener("click", () =>
      download(new Blob([source.value], { type: "application/toml" }), `${this.#scene.name}.toml`),
    );
    startOver.addEventListener("click", () => this.#startOver());
    goToLine.addEventListener("click", () => this.#selectFaultyLine());
    // Another tab has typed. Were this one left behind, its next key would overwrite that.
    addEventListener("storage", ({ key }) => key === draftKey(this.#scene) && this.load(this.#scene));
  }

  get isOpen() {
    return !pane.hidden;
  }

  set isOpen(isOpen) {
    pane.hidden = !isOpen;
    opener.ariaExpanded = String(isOpen);
  }

  /** @param {BuiltInScene} scene */
  load(scene) {
    clearTimeout(this.#timer);
    this.#scene = scene;
    source.value = textOf(scene);
    source.setSelectionRange(0, 0);
    write(element("file-name", HTMLElement), `${scene.name}.toml`);
    this.#noteText();
  }

  /** @param {{ message: string, line: number | null } | undefined} fault Why the text is not running. */
  report(fault) {
    const fate = isUnstored(this.#scene)
      ? "This browser will not store the text: download it to keep it."
      : fault
        ? ""
        : "Running. What you type is kept in this browser.";
    write(verdict, `${fault?.message ?? ""} ${fate}`.trim());
    verdict.classList.toggle("fault", Boolean(fault) || isUnstored(this.#scene));
    source.ariaInvalid = String(Boolean(fault));
    this.#faultyLine = fault?.line ?? null;
    goToLine.hidden = this.#faultyLine === null;
    this.#numberLines();
  }

  #toggle() {
    this.isOpen = !this.isOpen;
    (this.isOpen ? source : opener).focus();
    this.dispatchEvent(new Event("toggle"));
  }

  #keepAndRun() {
    keep(this.#scene, source.value);
    this.#noteText();
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.dispatchEvent(new Event("edit")), PAUSE_MS);
  }

  #startOver() {
    if (!confirm(`Throw away your changes to ${this.#scene.name}?`)) return;
    source.value = this.#scene.text;
    this.#keepAndRun();
  }

  #noteText() {
    this.#lineCount = source.value.split("\n").length;
    startOver.disabled = source.value === this.#scene.text;
    this.#numberLines();
  }

  /** Only the lines in sight get a number, so a long text costs no more than a short one. */
  #numberLines() {
    const height = lineHeight();
    const above = Math.floor(source.scrollTop / height);
    const length = Math.min(Math.ceil(source.clientHeight / height) + 1, this.#lineCount - above);
    const numbers = Array.from({ length }, (_, index) => {
      const line = above + index + 1;
      const className = line === this.#faultyLine ? "fault" : "";
      return Object.assign(document.createElement("div"), { textContent: line, className });
    });
    gutter.replaceChildren(...numbers);
    gutter.style.translate = `0 ${above * height - source.scrollTop}px`;
  }

  #selectFaultyLine() {
    const lines = source.value.split("\n", this.#faultyLine ?? 1);
    const end = lines.join("\n").length;
    source.focus();
    source.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
    source.scrollTo(0, lines.length * lineHeight() - source.clientHeight / 2);
  }
}

const lineHeight = () => Number.parseFloat(getComputedStyle(source).lineHeight);
