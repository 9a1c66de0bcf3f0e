// The panel of choices, and the helm's buttons for a screen with no keyboard.

import { ownAsAbsent } from "./address.js";
import { element, write } from "./page.js";
import { canvas } from "./picture.js";
import { QUANTITIES } from "./program.js";

/** @import { BuiltInScene, Counts, Quantity, Status } from "./program.js" */

/**
 * @typedef {object} Actions
 * @property {(scene: BuiltInScene) => void} chooseScene
 * @property {(quantity: Quantity, typed: string | undefined) => void} chooseCount
 * @property {() => void} toggleSearch
 * @property {() => void} copyLink
 * @property {(button: string) => void} press
 */

const dock = element("dock", HTMLElement);
const more = element("more", HTMLButtonElement);
const sceneList = element("scene", HTMLSelectElement);
const fit = element("fit", HTMLButtonElement);
const helmButtons = [...element("helm", HTMLElement).querySelectorAll("button")];

/** @param {Quantity} quantity */
const field = (quantity) => element(quantity, HTMLInputElement);

export class Panel {
  /** Whether the user came to the panel by a key, and so means the keys for it. */
  #isByKeyboard = false;

  /**
   * @param {BuiltInScene[]} scenes
   * @param {Actions} actions
   */
  constructor(scenes, actions) {
    sceneList.append(...scenes.map(({ name }) => new Option(name)));
    sceneList.addEventListener("change", () => actions.chooseScene(scenes[sceneList.selectedIndex]));
    for (const quantity of QUANTITIES) {
      const input = field(quantity);
      input.addEventListener("change", () => actions.chooseCount(quantity, ownAsAbsent(input.value)));
      input.addEventListener("keyup", ({ key }) => key === "Enter" && input.ariaInvalid !== "true" && canvas.focus());
    }
    element("choices", HTMLFormElement).addEventListener("submit", (event) => event.preventDefault());
    fit.addEventListener("click", () => actions.toggleSearch());
    element("copy-link", HTMLElement).addEventListener("click", () => actions.copyLink());
    more.addEventListener("click", () => {
      more.ariaExpanded = String(dock.classList.toggle("expanded"));
    });
    this.#giveKeysBack();
    for (const button of helmButtons) {
      const press = () => actions.press(button.dataset.button ?? "");
      // A finger gives no click while another steers. A click with no pointer is from a key.
      button.addEventListener("pointerdown", press);
      button.addEventListener("click", ({ detail }) => detail === 0 && press());
      // With the focus gone, the picture would let go of the finger that steers.
      button.addEventListener("mousedown", (event) => event.preventDefault());
    }
    dock.hidden = false;
  }

  /** A button or a list keeps the focus after a click, and would take the keys that steer and fire. */
  #giveKeysBack() {
    addEventListener("pointerdown", () => {
      this.#isByKeyboard = false;
    });
    addEventListener("keydown", ({ key }) => {
      this.#isByKeyboard ||= key === "Tab";
    });
    dock.addEventListener("keydown", (event) => {
      const isForThePanel = this.#isByKeyboard || event.target instanceof HTMLInputElement;
      if (isForThePanel || ["Tab", "Shift"].includes(event.key) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      canvas.focus();
      canvas.onkeydown?.(event);
    });
  }

  /** @param {boolean} isSearching */
  set isSearching(isSearching) {
    write(fit, isSearching ? "Stop" : "How many fit?");
  }

  focus() {
    this.#isByKeyboard = true;
    sceneList.focus();
  }

  /**
   * @param {BuiltInScene} scene
   * @param {Counts} counts
   * @param {boolean} isEdited
   */
  showChoices(scene, counts, isEdited) {
    sceneList.value = scene.name;
    for (const quantity of QUANTITIES) field(quantity).value = counts[quantity] ?? "";
    const firstComment = scene.text.split("\n", 1)[0].replace("# ", "");
    write(element("summary", HTMLElement), isEdited ? `An edit of ${scene.name}.` : firstComment);
  }

  /** @param {Status} status */
  showWhatApplies({ quantities, buttons, autoCount }) {
    field("bubbles").placeholder = autoCount ? "auto" : "own";
    for (const quantity of QUANTITIES) field(quantity).disabled = !quantities.includes(quantity);
    for (const button of helmButtons) button.hidden = !buttons.includes(button.dataset.button ?? "");
  }

  /**
   * @param {string[]} problems
   * @param {Quantity} [faulty] The field that holds one of them.
   */
  showProblems(problems, faulty) {
    write(element("problem", HTMLElement), problems.join("\n"));
    for (const quantity of QUANTITIES) field(quantity).ariaInvalid = String(quantity === faulty);
  }

  /** @param {string} text */
  showAnswer(text) {
    write(element("answer", HTMLElement), text);
  }
}
