// The choices of scene and counts, and keeping the picture, panel, editor and address in step with them.

import { complaint, writeAddress } from "./address.js";
import { Editor } from "./editor.js";
import { listenForFiles, readText } from "./files.js";
import { LONGEST_TEXT, TOO_LONG } from "./link.js";
import { download, element, hideProgress, showEnd, showProgress } from "./page.js";
import { Panel } from "./panel.js";
import { canvas, Picture } from "./picture.js";
import { QUANTITIES, Refusal } from "./program.js";
import { withChoices } from "./texts.js";

/** @import { BuiltInScene, Counts, Program, Quantity, Remark, Status } from "./program.js" */

export class Demo {
  #program;
  #scenes;
  #scene;
  #counts;
  /** The text that is running: the last draft that could, or else the scene as it is built in. */
  #running;
  /** The counts in the last frame, by which a key's change is known. @type {Status["held"] | undefined} */
  #held;
  /** The warnings of the text that is running. @type {Remark[]} */
  #warnings = [];
  /** Why the editor's text is not the one that is running. @type {Refusal | undefined} */
  #fault;
  #isSearching = false;
  #panel;
  editor;
  picture;

  /**
   * @param {Program} program
   * @param {BuiltInScene[]} scenes
   * @param {Awaited<ReturnType<typeof import("./address.js").readAddress>>} address
   */
  constructor(program, scenes, { scene, text, counts, problems, isEditing }) {
    this.#program = program;
    this.#scenes = scenes;
    this.#scene = scene;
    this.#counts = counts;
    this.#running = scene.text;
    this.picture = new Picture(program);
    this.picture.addEventListener("frame", () => this.picture.status && this.#afterFrame(this.picture.status));
    this.picture.addEventListener("end", () => this.#end());
    this.editor = new Editor(program, scene);
    this.editor.load(scene, text);
    this.editor.isOpen = isEditing;
    this.editor.addEventListener("edit", () => this.#runDraft());
    this.editor.addEventListener("toggle", () => this.#showChoices());
    this.#panel = new Panel(scenes, {
      chooseScene: (chosen) => this.#chooseScene(chosen),
      chooseCount: (quantity, typed) => this.#chooseCount(quantity, typed),
      toggleSearch: () => this.#toggleSearch(),
      copyLink: () => this.#copyLink(),
      press: (button) => this.picture.ending || program.ask("press", button),
    });
    element("download", HTMLElement).addEventListener("click", () => this.#download());
    listenForFiles((file) => this.#openFile(file));
    this.#open(problems);
  }

  /**
   * Starts a text with some counts. Returns why not, and then the picture goes on as it was.
   * @param {string} text
   * @param {Counts} counts
   * @returns {Refusal | undefined}
   */
  #show(text, counts) {
    /** @param {string} message */
    const refusal = (message) => new Refusal({ message, key: "text", line: null });
    if (text.length > LONGEST_TEXT) return refusal(`Not running: ${TOO_LONG}.`);
    try {
      if (!this.picture.ending)
        this.#warnings = this.#program.ask("show", { ...counts, scene: this.#scene.name, text });
    } catch (error) {
      if (error instanceof Refusal) return error;
      this.picture.end(`The demo stopped, perhaps for want of memory (${error}).`);
    }
    if (this.picture.ending) return refusal("Not running: the demo has stopped.");
    [this.#running, this.#counts, this.#held] = [text, counts, undefined];
    this.#isSearching = this.#panel.isSearching = false;
    this.#panel.showAnswer("");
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
   * Starts the editor's text, or if that cannot run, the scene as it is built in.
   * @param {string[]} problems
   */
  #open(problems) {
    const withDraft = [...problems];
    const fault = this.#showLeniently(this.editor.text, withDraft);
    if (fault && !this.picture.ending) {
      this.#showLeniently(this.#scene.text, problems);
      problems.push(`This edit of ${this.#scene.name} does not run, so this is the original: ${fault.message}`);
    }
    this.#fault = fault;
    this.#panel.showProblems(fault ? problems : withDraft);
    this.#showChoices();
  }

  #runDraft() {
    /** @type {string[]} */
    const problems = [];
    const fault = this.#showLeniently(this.editor.text, problems);
    this.#fault = fault;
    this.#panel.showProblems(fault ? [] : problems);
    this.#showChoices();
  }

  /** @param {BuiltInScene} scene */
  #chooseScene(scene) {
    this.#scene = scene;
    // Torpedoes that were held for one scene would keep the boats of the next from firing their own.
    this.#counts = { bubbles: this.#counts.bubbles, seed: this.#counts.seed };
    this.editor.load(scene);
    this.#open([]);
  }

  /** @param {File} file */
  async #openFile(file) {
    try {
      this.editor.showText(await readText(file));
    } catch (error) {
      this.#panel.showProblems([complaint("The file", file.name, error instanceof Error ? error.message : "")]);
      return;
    }
    this.#counts = {};
    this.#runDraft();
    if (this.#fault) {
      this.editor.isOpen = true;
      this.#panel.showProblems([complaint("The file", file.name, this.#fault.message)]);
    }
  }

  /** The file gets the counts that are held, so that it shows what the picture does. */
  #download() {
    const { text } = this.editor;
    const status = this.picture.status;
    const isHeld = status?.autoCount || Object.values(this.#counts).some(Boolean);
    const held = status && { ...status.held, bubbles: status.autoCount ?? status.held.bubbles };
    const seed = this.#counts.seed && status?.seed;
    const contents = held && isHeld && text === this.#running ? withChoices(text, held, seed || undefined) : text;
    download(new Blob([contents], { type: "application/toml" }), `${this.#scene.name}.toml`);
  }

  async #copyLink() {
    await this.#showChoices();
    try {
      await navigator.clipboard.writeText(location.href);
      this.#panel.showAnswer("The link is copied. It shows what you see here.");
    } catch {
      this.#panel.showAnswer("Copy the page's address: it shows what you see here.");
    }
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
    const { bubbles } = this.#counts;
    const remark = bubbles ? `${bubbles} bubbles are held, so each \`rate\` sets only its share of them.` : "";
    this.editor.report(this.#fault, this.#warnings, remark);
    return writeAddress(this.#scene, this.editor.text, this.#counts, this.editor.isOpen);
  }

  /** @param {Status} status */
  #afterFrame(status) {
    if (status.failure) this.#panel.showProblems([`The scene is paused: ${status.failure}`]);
    if (status.warmedUp === null) {
      hideProgress();
      this.#panel.showWhatApplies(status);
      if (!this.#isSearching) this.#followKeys(status.held);
    } else if (!this.#isSearching) showProgress(`Warming up ${this.#scene.name}`, status.warmedUp);
    if (this.#isSearching && status.search) this.#followSearch(status.search);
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

  #toggleSearch() {
    if (this.#isSearching) {
      this.#show(this.#running, this.#counts);
      return;
    }
    try {
      if (!this.picture.ending) this.#program.ask("search", {});
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#panel.showAnswer(`No answer: ${error.message}.`);
      return;
    }
    this.#isSearching = this.#panel.isSearching = true;
    hideProgress();
  }

  /** @param {NonNullable<Status["search"]>} search */
  #followSearch({ text, answer }) {
    if (answer) this.#chooseCount(answer.quantity, answer.alive ? String(answer.alive) : this.#counts[answer.quantity]);
    this.#panel.showAnswer(text);
  }

  #end() {
    canvas.hidden = true;
    showEnd(`${this.picture.ending} Reload to go on: your choices and edits are kept.`);
  }
}
