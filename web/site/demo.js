// The choices of scene and counts, and keeping the picture, panel, editor and address in step with them.

import { complaint, writeAddress } from "./address.js";
import { textOf } from "./drafts.js";
import { Editor } from "./editor.js";
import { howManyFit } from "./fit.js";
import { hideProgress, showEnd, showProgress } from "./page.js";
import { Panel } from "./panel.js";
import { canvas, Picture } from "./picture.js";
import { QUANTITIES, Refusal } from "./program.js";

/** @import { BuiltInScene, Counts, Program, Quantity, Status } from "./program.js" */

/** In characters. A browser stores about 5 MB for a site, and each scene may have a draft. */
const LONGEST_DRAFT = 250_000;

export class Demo {
  #program;
  #scenes;
  #scene;
  #counts;
  /** The text that is running: the last draft that could, or else the scene as it is built in. */
  #running;
  /** The counts in the last frame, by which a key's change is known. @type {Status["held"] | undefined} */
  #held;
  /** @type {AbortController | undefined} */
  #search;
  #editor;
  #panel;
  picture;

  /**
   * @param {Program} program
   * @param {BuiltInScene[]} scenes
   * @param {ReturnType<typeof import("./address.js").readAddress>} address
   */
  constructor(program, scenes, { scene, counts, problems, isEditing }) {
    this.#program = program;
    this.#scenes = scenes;
    this.#scene = scene;
    this.#counts = counts;
    this.#running = scene.text;
    this.picture = new Picture(program);
    this.picture.addEventListener("frame", () => this.picture.status && this.#afterFrame(this.picture.status));
    this.picture.addEventListener("end", () => this.#end());
    this.#editor = new Editor(scene);
    this.#editor.isOpen = isEditing;
    this.#editor.addEventListener("edit", () => this.#runDraft());
    this.#editor.addEventListener("toggle", () => this.#showChoices());
    this.#panel = new Panel(scenes, {
      chooseScene: (chosen) => this.#chooseScene(chosen),
      chooseCount: (quantity, typed) => this.#chooseCount(quantity, typed),
      toggleSearch: () => this.#toggleSearch(),
      press: (button) => this.picture.ending || program.ask("press", button),
    });
    this.#open(problems);
  }

  /**
   * Starts a text with some counts. Returns why not, and then the picture goes on as it was.
   * @param {string} text
   * @param {Counts} counts
   * @returns {Refusal | undefined}
   */
  #show(text, counts) {
    this.#search?.abort();
    /** @param {string} message */
    const refusal = (message) => new Refusal({ message, key: "text", line: null });
    if (text.length > LONGEST_DRAFT) {
      return refusal(`The editor runs up to ${LONGEST_DRAFT.toLocaleString("en")} characters.`);
    }
    try {
      if (!this.picture.ending) this.#program.ask("show", { ...counts, scene: this.#scene.name, text });
    } catch (error) {
      if (error instanceof Refusal) return error;
      this.picture.end(`The demo stopped, perhaps for want of memory (${error}).`);
    }
    if (this.picture.ending) return refusal("Not running: the demo has stopped.");
    [this.#running, this.#counts, this.#held] = [text, counts, undefined];
    return undefined;
  }

  /**
   * Starts a text with those of the counts that it can hold, and says why it left any out.
   * @param {string} text
   * @param {string[]} problems
   * @returns {Refusal | undefined} What is wrong with the text itself.
   */
  #showLeniently(text, problems) {
    const counts = { ...this.#counts };
    for (;;) {
      const refusal = this.#show(text, counts);
      if (!refusal?.key || refusal.key === "text") return refusal;
      problems.push(complaint(refusal.key, counts[refusal.key] ?? "", refusal.message));
      counts[refusal.key] = undefined;
    }
  }

  /**
   * Starts the chosen scene's draft, or if that cannot run, the scene as it is built in.
   * @param {string[]} problems
   */
  #open(problems) {
    const withDraft = [...problems];
    const fault = this.#showLeniently(textOf(this.#scene), withDraft);
    if (fault && !this.picture.ending) {
      this.#showLeniently(this.#scene.text, problems);
      problems.push(`Your edit of ${this.#scene.name} does not run, so this is the original: ${fault.message}`);
    }
    this.#editor.report(fault);
    this.#panel.showProblems(fault ? problems : withDraft);
    this.#showChoices();
  }

  #runDraft() {
    /** @type {string[]} */
    const problems = [];
    const fault = this.#showLeniently(textOf(this.#scene), problems);
    this.#editor.report(fault);
    this.#panel.showProblems(fault ? [] : problems);
    this.#showChoices();
  }

  /** @param {BuiltInScene} scene */
  #chooseScene(scene) {
    this.#scene = scene;
    for (const quantity of QUANTITIES) if (!scene.quantities.includes(quantity)) this.#counts[quantity] = undefined;
    this.#editor.load(scene);
    this.#panel.showAnswer("");
    this.#open([]);
  }

  /**
   * @param {Quantity} quantity
   * @param {string | undefined} typed
   */
  #chooseCount(quantity, typed) {
    const refusal = this.#show(this.#running, { ...this.#counts, [quantity]: typed });
    if (refusal) this.#panel.showProblems([complaint(quantity, typed ?? "own", refusal.message)], quantity);
    else {
      this.#panel.showProblems([]);
      this.#showChoices();
    }
  }

  #showChoices() {
    this.#panel.showChoices(this.#scene, this.#counts, this.#running !== this.#scene.text);
    writeAddress(this.#scene.name, this.#counts, this.#editor.isOpen);
  }

  /** @param {Status} status */
  #afterFrame(status) {
    if (status.failure) this.#panel.showProblems([`The scene is paused: ${status.failure}`]);
    if (status.warmedUp === null) {
      hideProgress();
      this.#panel.showWhatApplies(status);
      if (!this.#search) this.#followKeys(status.held);
    } else if (!this.#search) showProgress(`Warming up ${this.#scene.name}`, status.warmedUp);
    if (status.commands.includes("leave")) this.#panel.focus();
    if (status.commands.includes("nextScene")) {
      this.#chooseScene(this.#scenes[(this.#scenes.indexOf(this.#scene) + 1) % this.#scenes.length]);
    }
  }

  /**
   * The digit keys halve and double the counts inside the program.
   * @param {Status["held"]} held
   */
  #followKeys(held) {
    const changed = QUANTITIES.filter((quantity) => held[quantity] !== (this.#held ?? held)[quantity]);
    this.#held = held;
    for (const quantity of changed) this.#counts[quantity] = held[quantity]?.toString();
    if (changed.length > 0) this.#showChoices();
  }

  async #toggleSearch() {
    const [program, picture, panel] = [this.#program, this.picture, this.#panel];
    if (this.#search) {
      this.#show(this.#running, this.#counts);
      return;
    }
    const quantity = picture.status?.mostNumerous;
    if (!quantity) {
      panel.showAnswer("This scene has no bubbles, torpedoes or cameras to count.");
      return;
    }
    this.#search = new AbortController();
    const { signal } = this.#search;
    const choices = { ...this.#counts, scene: this.#scene.name, text: this.#running };
    hideProgress();
    panel.isSearching = true;
    try {
      const say = (/** @type {string} */ text) => panel.showAnswer(text);
      const { shown, answer } = await howManyFit({ program, picture, choices, quantity, signal, say });
      this.#chooseCount(quantity, shown ? String(shown) : choices[quantity]);
      panel.showAnswer(answer);
    } catch (error) {
      panel.showAnswer(signal.aborted ? "" : `The search failed (${error}).`);
      if (!signal.aborted) this.#show(this.#running, this.#counts);
    }
    this.#search = undefined;
    panel.isSearching = false;
  }

  #end() {
    this.#search?.abort();
    canvas.hidden = true;
    showEnd(`${this.picture.ending} Reload to go on: your choices and edits are kept.`);
  }
}
