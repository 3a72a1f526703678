// Python, off the page's thread. The page (python.js) ends this worker if a call overruns.
import { downloadRuntime } from "./download.js";

const MEMORY_LIMIT = 2 ** 30;
// WebAssembly never gives memory back, so a worker that has used this much is replaced.
const MEMORY_KEPT = 400e6;
const SIGALRM = 14;
const memory = { used: 0, refused: false };

/** Make Python raise MemoryError long before the browser would end the whole tab. */
function limitMemory() {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    const wanted = this.buffer.byteLength + pages * 65536;
    memory.refused = wanted > MEMORY_LIMIT;
    if (memory.refused) throw new RangeError("out of memory");
    memory.used = wanted;
    return grow.call(this, pages);
  };
}

/**
 * Python polls a buffer for signals. Sharing one with the page would need special headers,
 * so this one reads the clock, and rings ten times a second for `time_limit` in Python.
 */
function alarmClock() {
  let rung = 0;
  return {
    get 0() {
      const now = Date.now();
      if (Math.abs(now - rung) < 100) return 0;
      rung = now;
      return SIGALRM;
    },
    set 0(cleared) {},
  };
}

async function startPython() {
  const { files, modules } = await downloadRuntime((fraction) => postMessage({ fraction }));
  // Pyodide asks for its files by address. It gets those that we hold, and nothing else.
  self.fetch = async (address) => {
    const file = files[String(address).split("/").pop()];
    return new Response(file, { status: file ? 200 : 404 });
  };
  limitMemory();
  const pyodide = await modules["pyodide.js"].loadPyodide({
    indexURL: new URL(".", import.meta.url).href,
    createPyodideModule: modules["pyodide.asm.js"].default,
    env: { PYTHONDONTWRITEBYTECODE: "1" },
    stdout() {},
    stderr() {},
  });
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const name of ["wheels.zip", "gdlab.zip"]) {
    pyodide.unpackArchive(await files[name].arrayBuffer(), "zip", { extractDir });
  }
  const { answer } = pyodide.pyimport("gdlab.browser.bridge");
  pyodide.setInterruptBuffer(alarmClock());
  return answer;
}

/** Send output as it comes, in case the worker is ended, but a flood of it in batches. */
function outputSender() {
  let [text, count, sent] = ["", 0, 0];
  const flush = () => {
    if (text) postMessage({ text });
    [text, sent] = ["", Date.now()];
  };
  const write = (more) => {
    text += more;
    if (++count < 100 || Date.now() - sent > 100) flush();
  };
  return { write, flush };
}

function reply(answer, { target, values, seconds }) {
  const output = outputSender();
  memory.refused = false;
  try {
    return { result: JSON.parse(answer(target, values, seconds, output.write)), spent: memory.used > MEMORY_KEPT };
  } catch {
    return { result: { failure: { kind: memory.refused ? "memory" : "crashed" } }, spent: true };
  } finally {
    output.flush();
  }
}

startPython().then(
  (answer) => {
    self.onmessage = ({ data }) => postMessage(reply(answer, data));
    postMessage({ ready: true });
  },
  (error) => postMessage({ failed: String(error) }),
);
