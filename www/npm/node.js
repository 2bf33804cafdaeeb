// Node cannot fetch a file, so `init` reads the WebAssembly itself.
import { readFile } from "node:fs/promises";
import start from "./engine.js";

export * from "./engine.js";

export default async function init(source) {
  return start(source ?? { module_or_path: await readFile(new URL("engine_bg.wasm", import.meta.url)) });
}
