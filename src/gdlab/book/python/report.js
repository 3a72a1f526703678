// What an exercise says under its buttons: Python's progress, the verdict, and the output.
import { element, sentence } from "./dom.js";

const MARKS = { passed: "✓", wrong: "✗", "not attempted": "○", unjudged: "✗" };
const STANDINGS = {
  passed: ["passed", "✓ Passed."],
  earlier: ["passed", "✓ Passed, in another edition of the book. Its check has changed since, so try it again."],
  edited: ["note", "An earlier answer passed. This one has been edited since."],
};
const WARNINGS = {
  unsaved: "Not saved: this browser's storage is full or blocked. Download your answers, above the first exercise, before you leave.",
  newStarter: "The starter or its given values have changed since you began. Reset shows the new ones, and Undo brings back your code.",
};

export function createReport() {
  // The bar stays out of the status, or a screen reader would read out every percent.
  const bar = element("progress", { "aria-label": "Loading Python" });
  const stage = element("span");
  const loading = element("div", { class: "python-loading", hidden: "" }, bar, stage);
  const message = element("div", { class: "python-message" });
  const warning = element("p", { class: "python-warning" });
  const status = element("div", { role: "status", "aria-atomic": "false" }, message, warning);
  const output = element("pre", { class: "python-output", tabindex: "0", role: "group", "aria-label": "Output" });
  let kind = "";
  let standing;

  function show(newKind, text, ...more) {
    message.dataset.kind = kind = newKind;
    message.replaceChildren(...(text ? [sentence(text), ...more] : []));
  }

  const print = (text) => output.append(text);

  function printTraceback(traceback) {
    if (!traceback) return;
    print(output.hasChildNodes() ? `\n${traceback}` : traceback);
    output.scrollTop = output.scrollHeight;
  }

  return {
    elements: [loading, status, output],
    print,
    say: (text) => show("note", text),

    begin(text) {
      show("busy", text);
      output.replaceChildren();
    },

    showLoading({ phase, fraction = 0, message: text }) {
      loading.hidden = phase !== "loading";
      bar.value = fraction;
      stage.textContent = text;
      if (phase === "failed") show("load", text);
      else if (kind === "load") show("", "");
    },

    showVerdict({ status: verdict, headline, details, traceback }) {
      const lines = details.length ? [element("div", { class: "python-details" }, details.join("\n"))] : [];
      show(verdict, `${MARKS[verdict]} ${headline}`, ...lines);
      printTraceback(traceback);
      standing = undefined; // so that a pass for code edited meanwhile is not left showing
    },

    showFailure(error) {
      if (error.kind === "load" || error.kind === "stopped") show(error.kind, error.message);
      else show("wrong", `✗ ${error.message}`);
      printTraceback(error.traceback);
    },

    /** A named mistake stays while the reader mends it, but a pass goes with its code. */
    showStanding(now, faults) {
      const justPassed = now === "passed" && kind === "passed" && standing === undefined;
      const mayReplace = kind !== "busy" && (["", "note", "passed"].includes(kind) || now === "passed");
      if (now !== standing && mayReplace && !justPassed) show(...(STANDINGS[now] ?? ["", ""]));
      standing = now;
      const text = Object.keys(WARNINGS).filter((name) => faults[name]).map((name) => WARNINGS[name]).join(" ");
      if (warning.textContent !== text) warning.textContent = text;
    },
  };
}
