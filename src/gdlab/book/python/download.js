// Downloads the runtime for the worker, counting the bytes as they come.

async function get(name, options) {
  const response = await fetch(new URL(name, import.meta.url), options);
  if (!response.ok) throw new Error(`${name}: ${response.status}`);
  return response;
}

async function read(response, onBytes) {
  const chunks = [];
  const reader = response.body.getReader();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    chunks.push(part.value);
    onBytes(part.value.length);
  }
  return chunks;
}

/** Return the data files as blobs, and the scripts as modules, each by name. */
export async function downloadRuntime(onProgress) {
  // The digests keep a cached file of one edition from being used with another's.
  const manifest = Object.entries(await (await get("manifest.json", { cache: "no-cache" })).json());
  const total = manifest.reduce((sum, [name, { size }]) => sum + (name.endsWith(".js") ? 0 : size), 0);
  const files = {};
  const modules = {};
  let received = 0;

  async function download([name, { size, digest }]) {
    const address = `./${name}?v=${digest}`;
    if (name.endsWith(".js")) {
      modules[name] = await import(address);
      return;
    }
    const chunks = await read(await get(address), (bytes) => onProgress((received += bytes) / total));
    files[name] = new Blob(chunks, { type: name.endsWith(".wasm") ? "application/wasm" : "" });
    if (files[name].size !== size) {
      await get(address, { cache: "reload" }); // or a retry would get the same bad copy
      throw new Error(`${name} is incomplete`);
    }
  }

  await Promise.all(manifest.map(download));
  return { files, modules };
}
