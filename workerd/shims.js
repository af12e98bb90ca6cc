// What Pyodide's two modules see in place of the globals that workerd lacks or restricts.

import { env } from "cloudflare:workers";
import interpreter from "./pyodide.asm.wasm";
import standardLibrary from "./python_stdlib.zip";

const real = globalThis.WebAssembly;
const compiled = (bytes) => env.UNSAFE_EVAL.newWasmModule(bytes);

function Module(bytes) {
  return compiled(bytes);
}
Module.prototype = real.Module.prototype;
Module.customSections = real.Module.customSections;

/** workerd compiles WebAssembly only ahead of time, or through the eval binding. */
export const WebAssembly = Object.create(real, {
  Module: { value: Module },
  compile: { value: async (bytes) => compiled(bytes) },
  instantiateStreaming: {
    value: async (_response, imports) => ({ module: interpreter, instance: new real.Instance(interpreter, imports) }),
  },
});

/** The standard library is the only download whose body is read. */
export const fetch = async () => ({ ok: true, arrayBuffer: async () => standardLibrary });
export const location = "http://pyodide.invalid/";
export const process = undefined;

let booted = false;
export const finishBooting = () => (booted = true);

/** There is no randomness outside a request, here or on Cloudflare. */
export const crypto = {
  getRandomValues: (view) => (booted ? globalThis.crypto.getRandomValues(view) : view.fill(1)),
};
