// A box for Python: a plain textarea at first, and CodeMirror from its first touch.

// Phones would otherwise capitalise the code, respell it and curl its quotes.
const VERBATIM = { autocapitalize: "off", autocorrect: "off", spellcheck: "false", translate: "no" };
let failedLoads = 0;

/** Return `{ value, focus() }`. Setting the value does not call `onChange`. */
export function createEditor(parent, { value = "", label, describedBy, onChange, onTouch, onSubmit }) {
  const box = document.createElement("div");
  const area = document.createElement("textarea");
  const attributes = { ...VERBATIM, "aria-label": label, ...(describedBy && { "aria-describedby": describedBy }) };
  let rich = null;
  let composing = false;

  for (const [name, text] of Object.entries({ ...attributes, wrap: "off", autocomplete: "off" })) {
    area.setAttribute(name, text);
  }
  box.className = "python-editor mathjax_ignore";
  box.append(area);
  parent.append(box);

  const fit = () => (area.rows = Math.max(3, area.value.split("\n").length));

  async function upgrade() {
    // A browser remembers a failed import by its address.
    const library = await import(`./codemirror.js?${failedLoads || ""}`).catch(() => void failedLoads++);
    if (!library || rich || composing) return;
    const focused = document.activeElement === area;
    const selection = { anchor: area.selectionStart, head: area.selectionEnd };
    rich = library.mount(box, { value: area.value, selection, attributes, onChange });
    if (focused) rich.focus();
    area.remove();
  }

  area.addEventListener("focus", upgrade);
  area.addEventListener("compositionstart", () => (composing = true));
  area.addEventListener("compositionend", () => {
    composing = false;
    upgrade();
  });
  area.addEventListener("input", () => {
    fit();
    onChange?.(area.value);
  });
  box.addEventListener("focusin", () => onTouch?.());
  // The theme has shortcuts of its own, such as "/" and the arrows.
  box.addEventListener("keydown", (event) => event.stopPropagation());
  const submit = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey || event.shiftKey) || !onSubmit) return;
    event.preventDefault();
    event.stopPropagation();
    onSubmit();
  };
  box.addEventListener("keydown", submit, { capture: true });

  const editor = {
    get value() {
      return (rich ?? area).value;
    },
    set value(text) {
      if (text !== editor.value) (rich ?? area).value = text;
      fit();
    },
    focus: () => (rich ?? area).focus(),
  };
  editor.value = value;
  // Neither kind of box can wrap for paper, so the style sheet prints this in its place.
  addEventListener("beforeprint", () => (box.dataset.printed = editor.value));
  return editor;
}
