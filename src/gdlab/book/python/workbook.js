// The chapter's own workbook, with the reader's answers in place of the starters.
import { saveAs } from "./dom.js";

export async function saveWorkbook(address, answers) {
  const response = await fetch(address, { cache: "no-cache" });
  const notebook = await response.json();
  for (const { id, code } of answers.filter((answer) => answer.code !== undefined)) {
    const cell = (role) => notebook.cells.find((found) => found.id === `${id.slice(0, 55)}-${role}`);
    // The given values have a cell of their own, so they stay only if the reader changed them.
    const given = `${cell("given")?.source.join("") ?? ""}\n\n`;
    cell("answer").source = (code.startsWith(given) ? code.slice(given.length) : code).split(/^/m);
  }
  saveAs(new URL(address).pathname.split("/").pop(), notebook);
}
