// CodeMirror, set up for Python. The build replaces this file with a bundle of it and its imports.
import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentService, indentUnit, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

const fromPage = Annotation.define();

/**
 * Tab indents only in the margin of a line or on several lines, and only once the reader has
 * typed or clicked. Otherwise, and after Escape, it moves the focus as it does elsewhere.
 */
function tabKey() {
  let editing = false;
  const indent = (command) => (view) => {
    const { from, to } = view.state.selection.main;
    const line = view.state.doc.lineAt(from);
    const wanted = to > line.to || !line.text.slice(0, from - line.from).trim();
    const possible = command === indentMore || to > line.to || /^\s/.test(line.text);
    return editing && wanted && possible && command(view);
  };
  const leave = () => (editing = false);
  return [
    keymap.of([
      { key: "Tab", run: indent(indentMore), shift: indent(indentLess) },
      { key: "Escape", run: leave },
    ]),
    EditorView.domEventObservers({ blur: leave, mouseup: () => (editing = true) }),
    EditorView.updateListener.of((update) => (editing ||= update.docChanged && update.view.hasFocus)),
  ];
}

// After a statement of one line, keep the reader's margin. The language's rule assumes four spaces.
const ownMargin = indentService.of((context, end) => {
  const { from, text } = context.lineAt(end, -1);
  const margin = text.search(/\S/);
  if (context.simulatedBreak !== end || margin < 0) return undefined;
  let node = syntaxTree(context.state).resolveInner(from + margin, 1);
  while (node.parent && !node.name.endsWith("Statement")) node = node.parent;
  const whole = node.from === from + margin && node.to === end && !node.lastChild?.type.isError;
  const closed = text.split(/[([{]/).length === text.split(/[)\]}]/).length;
  return whole && closed && /^(Assign|Update|Expression)/.test(node.name) ? margin : undefined;
});

// Some phone keyboards curl a quote whatever the page asks.
const straightQuotes = EditorView.inputHandler.of((view, from, to, text) => {
  const insert = { "‘": "'", "’": "'", "“": '"', "”": '"' }[text];
  if (insert) view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + 1 }, userEvent: "input.type" });
  return Boolean(insert);
});

export function mount(parent, { value, selection, attributes, onChange }) {
  const view = new EditorView({
    parent,
    doc: value,
    selection,
    extensions: [
      lineNumbers(),
      history(),
      pythonLanguage,
      indentUnit.of("    "),
      ownMargin,
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(classHighlighter),
      straightQuotes,
      tabKey(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ ...attributes, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((t) => t.annotation(fromPage))) onChange?.(state.doc.toString());
      }),
    ],
  });
  return {
    get value() {
      return view.state.doc.toString();
    },
    set value(insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations: fromPage.of(true) });
    },
    focus: () => view.focus(),
  };
}
