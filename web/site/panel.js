// The panel of choices, and the helm's buttons for a screen with no keyboard.

import { ownAsAbsent } from "./address.js";
import { element, write } from "./page.js";
import { QUANTITIES } from "./program.js";

/** @import { BuiltInScene, Counts, Quantity, Status } from "./program.js" */

/**
 * @typedef {object} Actions
 * @property {(scene: BuiltInScene) => void} chooseScene
 * @property {(quantity: Quantity, typed: string | undefined) => void} chooseCount
 * @property {() => void} toggleSearch
 * @property {(button: string) => void} press
 */

const details = element("panel", HTMLDetailsElement);
const sceneList = element("scene", HTMLSelectElement);
const fit = element("fit", HTMLButtonElement);
const helmHint = element("helm-hint", HTMLElement);
const helmButtons = [...element("helm", HTMLElement).querySelectorAll("button")];

/** @param {Quantity} quantity */
const field = (quantity) => element(quantity, HTMLInputElement);

export class Panel {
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
    }
    element("choices", HTMLFormElement).addEventListener("submit", (event) => event.preventDefault());
    fit.addEventListener("click", () => actions.toggleSearch());
    for (const button of helmButtons) {
      const press = () => actions.press(button.dataset.button ?? "");
      // A finger gives no click while another steers. A click with no pointer is from a key.
      button.addEventListener("pointerdown", press);
      button.addEventListener("click", ({ detail }) => detail === 0 && press());
      // With the focus gone, the picture would let go of the finger that steers.
      button.addEventListener("mousedown", (event) => event.preventDefault());
    }
    element("dock", HTMLElement).hidden = false;
  }

  /** @param {boolean} isSearching */
  set isSearching(isSearching) {
    write(fit, isSearching ? "Stop" : "How many fit?");
  }

  focus() {
    details.open = true;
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
    write(element("summary", HTMLElement), isEdited ? `Your edit of ${scene.name}.` : firstComment);
  }

  /** @param {Status} status */
  showWhatApplies({ quantities, buttons }) {
    for (const quantity of QUANTITIES) field(quantity).disabled = !quantities.includes(quantity);
    for (const button of helmButtons) button.hidden = !buttons.includes(button.dataset.button ?? "");
    helmHint.hidden = !buttons.includes("fire");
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
