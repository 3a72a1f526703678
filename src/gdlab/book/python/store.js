// The reader's work, in localStorage. docs/browser.md describes a record.

// One key an exercise, so that tabs do not overwrite each other, under the book's own path.
const PREFIX = `downhill:1:${new URL("../..", import.meta.url).pathname}:`;
const FIELDS = { draft: ["code", "starter"], previous: ["code", "starter"], passed: ["code", "edition"] };
const unsaved = new Map();

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

export function isRecord(record) {
  const fits = ([name, part]) => Object.hasOwn(FIELDS, name) && FIELDS[name].every((key) => typeof part?.[key] === "string");
  return isObject(record) && Object.entries(record).every(fits);
}

export function read(id) {
  if (unsaved.has(id)) return unsaved.get(id);
  try {
    const record = JSON.parse(localStorage.getItem(PREFIX + id));
    return isRecord(record) ? record : {};
  } catch {
    return {};
  }
}

/** Change some fields of a record. If storage refuses, the page keeps it, and `isSaved` says so. */
export function update(id, changes) {
  const text = JSON.stringify({ ...read(id), ...changes });
  try {
    localStorage.setItem(PREFIX + id, text);
    unsaved.delete(id);
  } catch {
    unsaved.set(id, JSON.parse(text));
  }
}

export const isSaved = (id) => !unsaved.has(id);

/** Return every record by id. Throws if storage is blocked. */
export function readAll() {
  const ids = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  return Object.fromEntries(ids.sort().map((id) => [id, read(id)]));
}

/** Store all of these records, or throw and store none. */
export function writeAll(records) {
  const written = [];
  try {
    for (const [id, record] of Object.entries(records)) {
      const before = localStorage.getItem(PREFIX + id);
      localStorage.setItem(PREFIX + id, JSON.stringify(record));
      written.unshift([PREFIX + id, before]);
    }
  } catch (error) {
    for (const [key, before] of written) {
      if (before === null) localStorage.removeItem(key);
      else localStorage.setItem(key, before);
    }
    throw error;
  }
}

/** Call `refresh` whenever another tab may have changed something. */
export function onOutsideChange(refresh) {
  // A page that was frozen, or in the back button's cache, has missed its storage events.
  for (const type of ["storage", "pageshow", "focus"]) addEventListener(type, () => refresh());
}

/** Say how an exercise stands. A pass belongs to the code that earned it. */
export function standing({ draft, passed }, edition) {
  if (!passed) return draft ? "started" : "untouched";
  if (draft?.code !== passed.code) return "edited";
  return passed.edition === edition ? "passed" : "earlier";
}
