// Starts workerd under Miniflare. Reads its plan as one line of JSON, and stops when standard input closes.

import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { createInterface } from "node:readline";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";

const here = import.meta.dirname;
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const plan = JSON.parse((await input.next()).value);

const module = (type, name, contents) => ({ type, path: join(here, name), contents });
const own = (name) => module("ESModule", name, readFileSync(join(here, name), "utf8"));
const pyodide = (name) => readFileSync(join(here, "node_modules/pyodide", name));

function shimmed(name) {
  const shims = 'import { WebAssembly, crypto, fetch, location, process } from "./shims.js";';
  // With no process it does not take workerd for Node, and with no MessageChannel it schedules by setTimeout.
  const source = String(pyodide(name)).replaceAll(/globalThis\.(process|MessageChannel)\b/g, "(void 0)");
  return module("ESModule", name, shims + source);
}

function files(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(folder, path), readFileSync(path, "base64")]);
}

const python = {
  files: [...files(plan.bundle), ...Object.entries(plan.guests).map(([name, path]) => [`${name}.py`, readFileSync(path, "base64")])],
  guests: Object.keys(plan.guests),
};

const miniflare = new Miniflare(
  convertV4MiniflareOptions({
    host: "127.0.0.1",
    port: 0,
    cf: false,
    telemetry: { enabled: false },
    modulesRoot: here,
    modules: [
      own("host.js"),
      own("shims.js"),
      shimmed("pyodide.mjs"),
      shimmed("pyodide.asm.mjs"),
      module("CompiledWasm", "pyodide.asm.wasm", pyodide("pyodide.asm.wasm")),
      module("Data", "python_stdlib.zip", pyodide("python_stdlib.zip")),
      module("Text", "pyodide-lock.json", String(pyodide("pyodide-lock.json"))),
      module("Text", "python.json", JSON.stringify(python)),
    ],
    compatibilityDate: plan.date,
    compatibilityFlags: plan.flags,
    bindings: plan.variables,
    ratelimits: plan.ratelimits,
    unsafeEvalBinding: "UNSAFE_EVAL",
    // Miniflare's own port has a proxy Worker in front, which would be in every timing.
    unsafeDirectSockets: [{ host: "127.0.0.1", port: plan.port }],
  }),
);
console.log(`listening on ${(await miniflare.unsafeGetDirectURL()).origin}`);
await input.next();
await miniflare.dispose();
