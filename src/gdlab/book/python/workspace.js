// One exercise's editor and buttons, kept in step with the store.
import { button, element } from "./dom.js";
import { createEditor } from "./editor.js";
import { createReport } from "./report.js";
import * as store from "./store.js";

const KEYS = "Ctrl+Enter checks. Esc, then Tab, leaves.";
let failedLoads = 0;
let loaded;
// Only the exercise that was touched last shows how Python is loading.
let stopWatching = () => {};

/** Return python.js, which a reader who only reads never downloads. */
function loadPython() {
  // A browser remembers a failed import by its address.
  loaded ??= import(`./python.js${failedLoads ? `?${failedLoads}` : ""}`).catch(() => {
    failedLoads++;
    loaded = null;
    throw Object.assign(new Error("Python could not be loaded. Check your connection, and try again."), { kind: "load" });
  });
  return loaded;
}

export function addWorkspace(root) {
  const { exercise: id, edition, starter, number } = root.dataset;
  const report = createReport();
  let running = null;
  let unanswered = null; // Run or Check, if Python could not be loaded for it
  let retrying = false;

  root.querySelectorAll(".highlight-python").forEach((block) => block.remove());
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", `Exercise ${number}`);
  const editor = createEditor(root, {
    label: `Python code for exercise ${number}`,
    describedBy: `keys-${id}`,
    onChange: (code) => save({ draft: draftOf(code) }),
    onTouch: warmUp,
    onSubmit: check,
  });
  const buttons = {
    check: button("Check", check, "primary"),
    run: button("Run", run),
    reset: button("Reset", reset),
    undo: button("Undo", undo),
    restore: button("Restore", restore),
    stop: button("Stop", () => running?.abort()),
    retry: button("Retry", retry),
  };
  buttons.undo.title = "Bring back the code that Reset, Restore or an import replaced";
  buttons.restore.title = "Bring back the answer that passed";
  buttons.stop.hidden = buttons.retry.hidden = true;
  const keys = element("span", { id: `keys-${id}`, class: "python-keys" }, KEYS);
  root.append(element("div", { class: "python-bar" }, ...Object.values(buttons), keys), ...report.elements);
  refresh();
  store.onOutsideChange(refresh);

  function draftOf(code) {
    return code === starter ? undefined : { code, starter: store.read(id).draft?.starter ?? starter };
  }

  function save(changes) {
    store.update(id, changes);
    refresh();
  }

  function refresh() {
    const record = store.read(id);
    editor.value = record.draft?.code ?? starter;
    show(buttons.undo, Boolean(record.previous));
    show(buttons.restore, store.standing(record, edition) === "edited");
    report.showStanding(store.standing(record, edition), {
      unsaved: !store.isSaved(id),
      newStarter: Boolean(record.draft) && record.draft.starter !== starter,
    });
  }

  function show(control, shown) {
    if (!shown && document.activeElement === control) buttons.check.focus();
    control.hidden = !shown;
  }

  function reset() {
    const { draft } = store.read(id);
    if (!draft) return;
    save({ draft: undefined, previous: draft });
    report.say("The starter is back. Undo brings back your code.");
  }

  function undo() {
    const { draft, previous } = store.read(id);
    save({ draft: previous, previous: draft });
    report.say("Your earlier code is back.");
  }

  function restore() {
    const { draft, previous, passed } = store.read(id);
    save({ draft: draftOf(passed.code), previous: draft ?? previous });
    report.say("The answer that passed is back.");
  }

  async function warmUp() {
    try {
      const python = await loadPython();
      python.start();
      stopWatching();
      const cancel = python.watch(showLoading);
      stopWatching = () => {
        cancel();
        showLoading({ phase: "idle" });
      };
    } catch ({ message }) {
      showLoading({ phase: "failed", message });
    }
  }

  function showLoading(state) {
    report.showLoading(state);
    show(buttons.retry, state.phase === "failed");
    if (retrying && state.phase === "ready") report.say(state.message);
    if (state.phase === "ready") retrying = false;
  }

  function retry() {
    if (unanswered) return unanswered();
    retrying = true;
    report.say("");
    warmUp();
  }

  /** Call Python with the code, and return its value, or undefined if that failed. */
  async function ask(name, waiting, values = {}) {
    if (running) return undefined;
    running = new AbortController();
    [unanswered, retrying] = [null, false];
    showBusy(true);
    report.begin(waiting);
    const source = editor.value;
    try {
      await warmUp();
      const options = { signal: running.signal, onOutput: report.print };
      return await (await loadPython()).call(`gdlab.browser.exercises:${name}`, { exercise_id: id, source, ...values }, options);
    } catch (error) {
      if (error.kind === "load") unanswered = { run, check }[name];
      report.showFailure(error);
      return undefined;
    } finally {
      running = null;
      showBusy(false);
    }
  }

  function showBusy(busy) {
    // Not `disabled`, which would drop the keyboard's focus.
    for (const control of [buttons.check, buttons.run]) control.setAttribute("aria-disabled", busy);
    show(buttons.stop, busy);
  }

  async function run() {
    const result = await ask("run", "Running…");
    if (result) report.say(result.output ? "It ran, and its output is below." : "It ran, and printed nothing.");
  }

  async function check() {
    const code = editor.value;
    const verdict = (await ask("check", "Checking…", { page_edition: edition }))?.value;
    if (!verdict) return;
    report.showVerdict(verdict);
    if (verdict.status === "passed") save({ passed: { code, edition } });
    else if (verdict.status === "wrong" && store.read(id).passed?.code === code) save({ passed: undefined });
  }
}
