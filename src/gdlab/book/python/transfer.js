// All of a reader's work as one file, out and in. docs/browser.md describes the format.
import { isObject, isRecord, read, readAll, writeAll } from "./store.js";

const FORMAT = "downhill-answers";
const VERSION = 1;

export const exportAll = () => ({ format: FORMAT, version: VERSION, exercises: readAll() });

function parse(text) {
  let file;
  try {
    file = JSON.parse(text);
  } catch {
    throw new Error("It is not a file that Export wrote, or it has been cut short.");
  }
  if (Array.isArray(file?.cells)) throw new Error("It is a notebook. Choose a file that Export wrote.");
  if (file?.format !== FORMAT) throw new Error("It is not a file that Export wrote.");
  if (file.version > VERSION) throw new Error("It comes from a newer edition of the book.");
  if (file.version !== VERSION || !isObject(file.exercises)) throw new Error("It is damaged.");
  for (const [id, record] of Object.entries(file.exercises)) {
    if (!/^[a-z][a-z0-9-]*$/.test(id) || !isRecord(record)) throw new Error(`Its entry "${id.slice(0, 60)}" is damaged.`);
  }
  return Object.entries(file.exercises);
}

const displaces = (theirs, ours) => theirs.draft && ours.draft && theirs.draft.code !== ours.draft.code;

/** The file's draft wins, and the one that it replaces is kept for Undo. */
function merge(theirs, ours) {
  const draft = theirs.draft ?? ours.draft;
  const passes = [theirs.passed, ours.passed].filter(Boolean);
  return {
    draft,
    previous: displaces(theirs, ours) ? ours.draft : (ours.previous ?? theirs.previous),
    passed: passes.find(({ code }) => code === draft?.code) ?? passes[0],
  };
}

/** Take in all of a file and return the counts, or change nothing and throw the reason. */
export function importAll(text) {
  const entries = parse(text);
  const replaced = entries.filter(([id, record]) => displaces(record, read(id))).length;
  try {
    writeAll(Object.fromEntries(entries.map(([id, record]) => [id, merge(record, read(id))])));
  } catch {
    throw new Error("This browser's storage is full or blocked.");
  }
  return { imported: entries.length, replaced };
}
