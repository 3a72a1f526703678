// Adds to out/wheels.zip the bytecode of the modules that every check imports, so that no
// reader waits for them to compile. Only the browser's own Python can make it.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const WHEELS = "out/wheels.zip";
const pyodide = await loadPyodide();
pyodide.FS.writeFile("wheels.zip", readFileSync(WHEELS));
pyodide.runPython(`
import importlib, os, py_compile, site, sys
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

(folder,) = site.getsitepackages()
with ZipFile("wheels.zip", "a") as archive:
    archive.extractall(folder)
    importlib.invalidate_caches()
    import autograd.numpy, numpy.random

    files = {getattr(module, "__file__", None) or "" for module in sys.modules.values()}
    for file in sorted(f for f in files if f.startswith(folder) and f.endswith(".py")):
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        compiled = py_compile.compile(file, doraise=True, invalidation_mode=unchecked)
        with open(compiled, "rb") as bytecode:
            name = ZipInfo(os.path.relpath(compiled, folder))
            archive.writestr(name, bytecode.read(), ZIP_DEFLATED)
`);
writeFileSync(WHEELS, pyodide.FS.readFile("wheels.zip"));
