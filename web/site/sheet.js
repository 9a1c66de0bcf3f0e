// The text area of the editor. This is the one module that uses CodeMirror, and scripts/web.sh bundles
// that into it.

import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { history, historyKeymap, standardKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, hoverTooltip, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { keysAfter } from "./completion.js";

/** @import { CompletionSource } from "@codemirror/autocomplete" */
/** @import { Key } from "./completion.js" */

/** @typedef {{ message: string, line: number | null, severity: "error" | "warning" }} Remark */

const COLORS = HighlightStyle.define([
  { tag: tags.comment, color: "#7f9fb0" },
  { tag: tags.propertyName, color: "#8fd8ff" },
  { tag: tags.string, color: "#b5e89a" },
  { tag: tags.number, color: "#ffd98a" },
  { tag: tags.atom, color: "#ffa9d4" },
]);

const THEME = EditorView.theme(
  {
    "&": { height: "100%" },
    ".cm-scroller": { fontFamily: "ui-monospace, monospace", lineHeight: "1.45" },
    ".cm-gutters": { background: "var(--panel)", color: "var(--faint)" },
    ".cm-tooltip": { maxWidth: "min(420px, 90vw)", border: "1px solid var(--edge)", background: "#0c2d3f" },
    ".meaning": { padding: "4px 8px" },
  },
  { dark: true },
);

export class Sheet {
  #view;
  #extensions;

  /**
   * @param {HTMLElement} parent
   * @param {Key[]} keys
   * @param {() => void} onEdit Called when the user changes the text.
   */
  constructor(parent, keys, onEdit) {
    this.#extensions = [
      lineNumbers(),
      lintGutter(),
      history(),
      StreamLanguage.define(toml),
      syntaxHighlighting(COLORS),
      THEME,
      // Scrolled sideways, a word's start can be out of sight, and its completions are then not shown.
      EditorView.lineWrapping,
      autocompletion({ override: [completeKeys(keys)], icons: false }),
      explainKeys(keys),
      keymap.of([{ key: "Tab", run: acceptCompletion }, ...standardKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ id: "source", "aria-label": "The scene", "aria-describedby": "verdict" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onEdit()),
    ];
    this.#view = new EditorView({ parent });
    // A longer message or a phone's keyboard takes room, and must not hide the line being typed.
    new ResizeObserver(() => this.#view.hasFocus && this.#view.dispatch({ scrollIntoView: true })).observe(parent);
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** It starts a new history, so that undoing cannot bring another draft's text into this one. */
  set text(doc) {
    this.#view.setState(EditorState.create({ doc, extensions: this.#extensions }));
  }

  focus() {
    this.#view.focus();
  }

  /** @param {Remark[]} remarks Those with no line are left out. */
  mark(remarks) {
    const diagnostics = remarks.flatMap(({ message, line, severity }) => {
      if (line === null) return [];
      const { from, to } = this.#line(line);
      return [{ from, to, message, severity }];
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  /** @param {number} number */
  selectLine(number) {
    const { from, to } = this.#line(number);
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    this.#view.dispatch({ selection: { anchor: to, head: from }, effects });
    this.focus();
  }

  /** @param {number} number */
  #line(number) {
    const { doc } = this.#view.state;
    return doc.line(Math.max(1, Math.min(number, doc.lines)));
  }
}

/**
 * @param {Key[]} keys
 * @returns {CompletionSource}
 */
const completeKeys = (keys) => (context) => {
  const word = context.matchBefore(/\w*/);
  if (!word || (word.text === "" && !context.explicit)) return null;
  const known = keysAfter(keys, context.state.sliceDoc(0, word.from));
  const options = known.map(({ name, meaning }) => ({ label: name, info: meaning }));
  return { from: word.from, options, validFor: /^\w*$/ };
};

/** @param {Key[]} keys */
const explainKeys = (keys) =>
  hoverTooltip(({ state }, position) => {
    const word = state.wordAt(position);
    if (!word) return null;
    const typed = state.sliceDoc(word.from, word.to);
    const key = keysAfter(keys, state.sliceDoc(0, word.from)).find(({ name }) => name === typed);
    if (!key) return null;
    const dom = Object.assign(document.createElement("div"), { className: "meaning", textContent: key.meaning });
    return { pos: word.from, end: word.to, create: () => ({ dom }) };
  });
