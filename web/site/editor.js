// The scene's TOML beside the picture, and the draft that it is kept in.

import { currentKey, draftsOf, isUnstored, keep, keysOf, newKey, read, setCurrentKey } from "./drafts.js";
import { element, write } from "./page.js";
import { Sheet } from "./sheet.js";
import { effectScenes } from "./texts.js";

/** @import { BuiltInScene, Program, Remark } from "./program.js" */

/** The pause in typing after which the text is run. */
const PAUSE_MS = 500;

const pane = element("editor", HTMLElement);
const verdict = element("verdict", HTMLElement);
const library = element("library", HTMLSelectElement);
const opener = element("edit", HTMLButtonElement);
const resume = element("resume", HTMLButtonElement);
const startOver = element("start-over", HTMLButtonElement);
const goToLine = element("go-to-line", HTMLButtonElement);

/** Fires `edit` when there is new text to run, and `toggle` when it opens or closes. */
export class Editor extends EventTarget {
  #scene;
  /** The draft that holds the text. A text that has not been edited has none. @type {string | undefined} */
  #key;
  #sheet;
  #effects;
  /** @type {number | null} */
  #faultyLine = null;
  #timer = 0;

  /**
   * @param {Program} program
   * @param {BuiltInScene} scene
   */
  constructor(program, scene) {
    super();
    this.#scene = scene;
    this.#effects = effectScenes(program.ask("effects", {}));
    this.#sheet = new Sheet(element("sheet", HTMLElement), program.ask("keys", {}), () => this.#keepAndRun());
    opener.addEventListener("click", () => this.#toggle());
    element("close", HTMLElement).addEventListener("click", () => this.#toggle());
    pane.addEventListener("keydown", ({ key, isComposing, defaultPrevented }) => {
      if (key === "Escape" && !isComposing && !defaultPrevented) this.#toggle();
    });
    startOver.addEventListener("click", () => this.#startOver());
    goToLine.addEventListener("click", () => this.#sheet.selectLine(this.#faultyLine ?? 1));
    library.addEventListener("change", () => this.#startFrom(library.value));
    resume.addEventListener("click", () => this.#startFrom(draftsOf(this.#scene).at(-1) ?? ""));
    addEventListener("storage", (event) => this.#followOtherTab(event));
  }

  get text() {
    return this.#sheet.text;
  }

  get isOpen() {
    return !pane.hidden;
  }

  set isOpen(isOpen) {
    pane.hidden = !isOpen;
    opener.ariaExpanded = String(isOpen);
  }

  /**
   * Shows the draft that this tab has of a scene, or else the text of a link, or else the scene itself.
   * @param {BuiltInScene} scene
   * @param {string} [linked]
   */
  load(scene, linked) {
    this.#scene = scene;
    const key = currentKey(scene);
    this.showText((key && read(key)) ?? linked ?? scene.text, key);
  }

  /**
   * @param {string} text
   * @param {string} [key] Its draft, if that is known. Any draft with the same text will do.
   */
  showText(text, key) {
    clearTimeout(this.#timer);
    this.#sheet.text = text;
    const drafts = key ? [key, ...draftsOf(this.#scene)] : draftsOf(this.#scene);
    this.#key = drafts.find((its) => read(its) === text);
    this.#noteDrafts();
  }

  /**
   * @param {Remark | undefined} fault Why the text is not running.
   * @param {Remark[]} warnings
   * @param {string} remark What else to say of a text that runs.
   */
  report(fault, warnings, remark) {
    const isAtRisk = isUnstored(this.#key);
    const said = fault ? [fault.message] : ["Running.", remark, warnings[0]?.message];
    if (isAtRisk) said.push("This browser will not store the text: download it to keep it.");
    else if (!fault) said.push("What you type is kept in this browser and in the address.");
    write(verdict, said.filter(Boolean).join(" "));
    verdict.classList.toggle("fault", Boolean(fault) || isAtRisk);
    this.#faultyLine = fault?.line ?? null;
    goToLine.hidden = this.#faultyLine === null;
    const severity = fault ? "error" : "warning";
    this.#sheet.mark((fault ? [fault] : warnings).map(({ message, line }) => ({ message, line, severity })));
  }

  #toggle() {
    this.isOpen = !this.isOpen;
    (this.isOpen ? this.#sheet : opener).focus();
    this.dispatchEvent(new Event("toggle"));
  }

  #keepAndRun() {
    const key = this.#key ?? newKey(this.#scene);
    const isEdited = this.text !== this.#scene.text;
    keep(key, isEdited ? this.text : undefined);
    this.#key = isEdited ? key : undefined;
    this.#noteDrafts();
    this.#runAfter(PAUSE_MS);
  }

  /** @param {number} milliseconds */
  #runAfter(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.dispatchEvent(new Event("edit")), milliseconds);
  }

  /** @param {string} choice A draft's key, or an effect's name. Anything else is the scene itself. */
  #startFrom(choice) {
    const effect = this.#effects.find(({ name }) => name === choice);
    this.showText(effect?.text ?? read(choice) ?? this.#scene.text, choice);
    this.#runAfter(0);
  }

  #startOver() {
    if (this.#key) {
      if (!confirm(`Throw away this draft of ${this.#scene.name}?`)) return;
      keep(this.#key, undefined);
    }
    this.#startFrom("");
  }

  /**
   * Were this tab left behind on a draft that both have, its next key would overwrite the other's typing.
   * An editor that is open on the plain scene joins a new draft too.
   * @param {StorageEvent} event
   */
  #followOtherTab({ key, oldValue }) {
    if (key === null || !keysOf(this.#scene).includes(key)) return;
    const joins = oldValue === null && this.isOpen && this.text === this.#scene.text;
    if (key !== this.#key && !joins) return this.#noteDrafts();
    this.showText(read(key) ?? this.#scene.text, key);
    this.#runAfter(PAUSE_MS);
  }

  #noteDrafts() {
    const drafts = draftsOf(this.#scene);
    const isPlain = this.text === this.#scene.text;
    setCurrentKey(this.#scene, this.#key);
    startOver.disabled = isPlain;
    resume.hidden = !isPlain || drafts.length === 0;
    library.replaceChildren(
      Object.assign(new Option("Library", ""), { hidden: true }),
      new Option(`${this.#scene.name}, as built in`, "original"),
      ...drafts.map((key) => new Option(`Draft ${keysOf(this.#scene).indexOf(key) + 1}`, key)),
      ...this.#effects.map(({ name }) => new Option(`Effect: ${name}`, name)),
    );
    library.value = "";
  }
}
