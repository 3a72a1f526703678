// The page's side of Python: one worker, started when first needed and replaced when it must be.

// Python stops an overlong call by itself. If it has not after this, the worker is ended.
const GRACE_SECONDS = 2;
const SILENCE_SECONDS = 90; // while loading
const FAILURES = {
  time: (seconds) => `Your code was stopped after ${seconds} seconds. Is there a loop that never ends?`,
  memory: () => "Your code was stopped because it used too much memory. Does a list or an array keep growing?",
  output: () => "Your code was stopped because it printed too much output. Is there a print in a long loop?",
  stopped: () => "Stopped.",
  crashed: () => "Python crashed while it ran your code, and is starting afresh. Your code is kept.",
  load: () => "Python could not be loaded. Check your connection, and try again.",
};

const watchers = new Set();
let state = { phase: "idle", fraction: 0, message: "" };
let worker = null;
let loading = null;
let queue = Promise.resolve();

function report(phase, fraction, message) {
  if (phase === state.phase && fraction === state.fraction) return;
  state = { phase, fraction, message };
  watchers.forEach((watcher) => watcher(state));
}

/** Call `watcher({ phase, fraction, message })` now and on each change, until cancelled. */
export function watch(watcher) {
  watchers.add(watcher);
  watcher(state);
  return () => watchers.delete(watcher);
}

/** Begin loading Python, unless it is there or on its way. Resolves to whether it loaded. */
export function start() {
  loading ??= new Promise((resolve) => {
    let silence;
    const fail = () => {
      clearTimeout(silence);
      discard();
      report("failed", 0, FAILURES.load());
      resolve(false);
    };
    const hear = ({ fraction, ready, failed }) => {
      clearTimeout(silence);
      if (failed) return fail();
      if (ready) {
        worker.onerror = null;
        report("ready", 1, "Python is ready.");
        return resolve(true);
      }
      silence = setTimeout(fail, SILENCE_SECONDS * 1000);
      const percent = Math.floor(100 * fraction);
      // The last fifth of the bar stands for starting up.
      report("loading", percent / 125, percent < 100 ? `Loading Python: ${percent}%` : "Starting Python…");
    };
    worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => hear(data);
    worker.onerror = fail;
    hear({ fraction: 0 });
  });
  return loading;
}

export const retry = start;

function discard() {
  worker.onmessage = worker.onerror = null;
  worker.terminate();
  worker = loading = null;
}

function failure({ kind, message, traceback = "" }, output = "", seconds = 0) {
  return Object.assign(new Error(message ?? FAILURES[kind](seconds)), { kind, traceback, output });
}

function exchange(request, { signal, onOutput }) {
  return new Promise((resolve, reject) => {
    let output = "";
    const finish = ({ result, spent }) => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
      if (spent) {
        discard();
        start();
      }
      if (result.failure) reject(failure(result.failure, output, request.seconds));
      else resolve({ value: result.value, output });
    };
    const end = (kind) => finish({ result: { failure: { kind } }, spent: true });
    const stop = () => end("stopped");
    const timer = setTimeout(end, (request.seconds + GRACE_SECONDS) * 1000, "time");
    signal?.addEventListener("abort", stop);
    worker.onmessage = ({ data }) => {
      if (data.result) return finish(data);
      output += data.text;
      onOutput?.(data.text);
    };
    worker.postMessage(request);
  });
}

/**
 * Call the Python function `module:name` with the keyword arguments in `values`.
 * Resolves to `{ value, output }`, or rejects with an Error that has a `kind` ("error", or a
 * key of FAILURES), a `message` for the reader, a `traceback` and the `output` so far.
 */
export function call(target, values = {}, { seconds = 10, signal, onOutput } = {}) {
  const request = { target, values: JSON.stringify(values), seconds };
  return new Promise((resolve, reject) => {
    // A call that is still waiting can be given up at once, and costs no restart.
    const giveUp = () => reject(failure({ kind: "stopped" }));
    signal?.addEventListener("abort", giveUp);
    queue = queue
      .then(async () => {
        const loaded = await start();
        signal?.removeEventListener("abort", giveUp);
        if (signal?.aborted) return giveUp();
        if (!loaded) throw failure({ kind: "load" });
        resolve(await exchange(request, { signal, onOutput }));
      })
      .catch(reject);
  });
}
