// A box for a pasted or dropped loss log, and its diagnosis.
import { button, element } from "./dom.js";
import { drafts, field, labelled, reporter, showFigure } from "./playground-parts.js";
import { call, start as startPython } from "./python.js";

const MOST_BYTES = 20e6;
// Anything longer would slow the box, and crowd the reader's answers out of storage.
const LONGEST_KEPT = 200_000;

export function mountLogReader(place, example) {
  const saved = drafts(), report = reporter();
  const box = element("textarea", { rows: 6, wrap: "off", spellcheck: "false", placeholder: "2.31, 1.87, 1.52, …" });
  const chooser = element("input", { type: "file", hidden: "" });
  const columns = { loss: field({ placeholder: "by its name" }), validation: field({ placeholder: "by its name" }) };
  const reading = element("div", { class: "playground-reading" }), figure = element("div");
  let longFile = null; // the text of a file that is too long for the box
  box.value = saved.load("log") ?? "";

  async function diagnose() {
    const entries = { text: longFile ?? box.value, loss: columns.loss.value.trim(), validation: columns.validation.value.trim() };
    reading.replaceChildren();
    figure.replaceChildren();
    try {
      const asking = () => call("gdlab.browser.playground:read_log", entries, { seconds: 60 });
      const { value } = await report.during("Reading the log…", asking);
      report.say(`The verdict is “${value.verdict}”.`);
      reading.replaceChildren(...value.paragraphs.map((text) => element("p", {}, text)));
      showFigure(figure, value.html);
    } catch (error) {
      report.fail(error);
    }
  }

  function keep() {
    longFile = null;
    saved.save("log", box.value.length > LONGEST_KEPT ? "" : box.value);
  }

  // An example or a file takes the box's place, but what was there can be brought back.
  const restore = button("Previous log", () => read(saved.load("earlier log")));
  restore.hidden = !saved.load("earlier log");

  function read(text, name) {
    const mine = box.value !== example && box.value.length <= LONGEST_KEPT && box.value.trim();
    if (mine && box.value !== text) saved.save("earlier log", box.value);
    restore.hidden = !saved.load("earlier log") || saved.load("earlier log") === text;
    const long = text.length > LONGEST_KEPT;
    box.value = long ? "" : text;
    if (long) box.placeholder = `${name} is too long to show here.`;
    keep();
    if (long) longFile = text;
    diagnose();
  }

  async function open(file) {
    try {
      if (file.size > MOST_BYTES) throw new Error("it is over 20 MB. Run gdlab diagnose on it instead");
      read(await file.text(), file.name);
    } catch (error) {
      report.fail({ message: `${file.name} was not read: ${error.message}.` });
    }
  }

  box.addEventListener("input", keep);
  box.addEventListener("focus", () => startPython());
  chooser.addEventListener("change", async () => {
    if (chooser.files.length) await open(chooser.files[0]);
    chooser.value = ""; // so that the same file, grown longer, can be chosen again
  });
  for (const type of ["dragover", "drop"]) {
    place.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop") open(event.dataTransfer.files[0]);
    });
  }
  const buttons = [
    button("Diagnose", diagnose, "primary"),
    button("Open a file", () => chooser.click()),
    button("Try an example", () => read(example)),
    restore,
  ];
  const choices = [labelled("Loss column", columns.loss), labelled("Validation column", columns.validation)];
  place.append(
    element("div", { class: "playground-form" },
      element("label", { class: "playground-paste" }, "Paste a log, or drop its file here", box),
      element("div", { class: "playground-fields" }, ...choices), chooser, saved.warning),
    element("div", { class: "python-bar" }, ...buttons), ...report.parts, reading, figure,
  );
}
