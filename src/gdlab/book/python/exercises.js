// A chapter's page: a workspace under each checked exercise, and the download of them all.
import { button, element } from "./dom.js";
import { read } from "./store.js";
import { addWorkspace } from "./workspace.js";

const exercises = [...document.querySelectorAll("[data-exercise]")];
exercises.forEach(addWorkspace);

const note = document.querySelector("[data-python=exercises]");
const problem = element("span", { role: "alert" });

async function download() {
  const answers = exercises.map(({ dataset }) => ({ id: dataset.exercise, code: read(dataset.exercise).draft?.code }));
  try {
    const { saveWorkbook } = await import("./workbook.js");
    await saveWorkbook(note.closest("section").querySelector("a.download").href, answers);
    problem.textContent = "";
  } catch {
    problem.textContent = "The workbook could not be fetched. Check your connection, and try again.";
  }
}

note.after(
  element(
    "p",
    { class: "python-only" },
    "You can also answer the checked ones here. Python runs in your browser, with ",
    element("code", {}, "np"),
    " and ",
    element("code", {}, "gdlab"),
    " already imported, and the browser saves your work as you type. The ",
    element("a", { href: "exercises.html" }, "list of all the exercises"),
    " shows your progress.",
  ),
  element("div", { class: "python-bar" }, button("Download my answers as a workbook", download), problem),
);
