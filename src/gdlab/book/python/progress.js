// The list of all the exercises: how each stands, and Export and Import.
import { button, element, saveAs } from "./dom.js";
import { onOutsideChange, read, readAll, standing } from "./store.js";
import { exportAll, importAll } from "./transfer.js";

const LABELS = { passed: "✓ passed", earlier: "✓ passed in another edition", edited: "edited since it passed", started: "started", untouched: "" };
const BLOCKED = "This browser's storage is blocked, so your answers cannot be saved or shown.";
const LARGEST_FILE = 20e6; // several times what storage holds

const panel = document.querySelector("[data-editions]");
const editions = new Map(Object.entries(JSON.parse(panel.dataset.editions)));
const marks = new Map();
for (const link of document.querySelectorAll(".exercise-index td:first-child a")) {
  const id = link.hash.replace("#exercise-", "");
  if (!editions.has(id)) continue;
  marks.set(id, element("span", { class: "python-mark" }));
  link.after(" ", marks.get(id));
}

const total = element("strong");
const bar = element("progress", { max: editions.size, "aria-label": "Exercises passed" });
const status = element("p", { role: "status" });
const chooser = element("input", { type: "file", accept: ".json,application/json", hidden: "" });
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function refresh() {
  let [passed, edited] = [0, 0];
  for (const [id, mark] of marks) {
    const now = standing(read(id), editions.get(id));
    mark.dataset.standing = now;
    mark.textContent = LABELS[now];
    if (now === "passed" || now === "earlier") passed++;
    if (now === "edited") edited++;
  }
  total.textContent = `Passed ${passed} of ${editions.size} checked exercises${edited ? `, and ${edited} more edited since` : ""}`;
  bar.value = passed;
}

function ifStorageWorks(action) {
  try {
    action();
  } catch {
    status.textContent = BLOCKED;
  }
}

function save() {
  const file = exportAll();
  saveAs("downhill-answers.json", file);
  status.textContent = `Exported your work on ${plural(Object.keys(file.exercises).length, "exercise")}.`;
}

chooser.addEventListener("change", async () => {
  const [file] = chooser.files;
  if (!file) return;
  try {
    if (file.size > LARGEST_FILE) throw new Error("It is too large to be a file that Export wrote.");
    const { imported, replaced } = importAll(await file.text());
    const undo = replaced ? ` That replaced ${plural(replaced, "draft")}, which Undo under the exercise brings back.` : "";
    status.textContent = `Imported your work on ${plural(imported, "exercise")}.${undo}`;
  } catch (error) {
    status.textContent = `${file.name} was not imported, and nothing has changed. ${error.message}`;
  }
  chooser.value = ""; // so that the same file can be chosen again
  refresh();
});

const buttons = [button("Export", () => ifStorageWorks(save)), button("Import", () => chooser.click())];
panel.append(
  total,
  bar,
  element("p", {}, "Your answers are kept in this browser alone. Export them to keep a copy, or to take them to another."),
  element("div", { class: "python-bar" }, ...buttons, chooser),
  status,
);
refresh();
onOutsideChange(refresh);
ifStorageWorks(readAll);
