// What the race and the log reader share: drafts, a status line and a place for a figure.
import { element } from "./dom.js";
import { watch } from "./python.js";

const PREFIX = `downhill:playground:1:${new URL("../..", import.meta.url).pathname}:`;

/** Return `{ load, save, warning }` for texts that outlive the page. */
export function drafts() {
  const warning = element("p", { class: "playground-wrong", role: "alert" });
  const unsaved = new Map();
  return {
    warning,
    load(name) {
      if (unsaved.has(name)) return unsaved.get(name);
      try {
        return localStorage.getItem(PREFIX + name);
      } catch {
        return null;
      }
    },
    save(name, text) {
      try {
        localStorage.setItem(PREFIX + name, text);
        unsaved.delete(name);
        if (!unsaved.size) warning.textContent = "";
      } catch {
        unsaved.set(name, text);
        warning.textContent = "This browser's storage is full or blocked, so a reload will lose what you typed.";
      }
    },
  };
}

/** Return a status line, and a box for what Python printed. */
export function reporter() {
  const line = element("p", { role: "status", class: "playground-status" });
  const output = element("pre", { class: "python-output", tabindex: 0 });
  const bar = element("progress", { "aria-label": "Loading Python", hidden: "" });
  const say = (text, printed = "", wrong = false) => {
    line.textContent = text;
    line.classList.toggle("playground-wrong", wrong);
    output.textContent = printed;
  };
  return {
    parts: [line, bar, output],
    say,
    fail: (error) => say(error.message, [error.output, error.traceback].filter(Boolean).join("\n"), true),
    /** Say `text` until the work is done, but show Python's progress while it loads. */
    async during(text, work) {
      const stop = watch(({ phase, fraction, message }) => {
        bar.hidden = phase !== "loading";
        bar.value = fraction ?? 0;
        say(phase === "loading" ? message : text);
      });
      try {
        return await work();
      } finally {
        stop();
        bar.hidden = true;
      }
    },
  };
}

/** Show a live figure. Python has escaped whatever the reader typed into its HTML. */
export function showFigure(box, html) {
  box.replaceChildren(html ? document.createRange().createContextualFragment(html) : "");
}

export const labelled = (text, control) => element("label", {}, element("span", {}, text), control);

export const field = (attributes = {}) =>
  element("input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
