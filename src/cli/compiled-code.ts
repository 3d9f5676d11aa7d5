import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { freeBytes } from "../machine-faults.ts";
import { codeCacheOf, homeOf, storeFileOf } from "../settings/home.ts";
import { EXIT } from "./exit.ts";

/** By then a command has started, and V8 has not yet dropped the code that it used for that. */
const SAVE_AFTER_MS = 5000;
/** The last of a disk is for the store. */
const LEAST_FREE_BYTES = 64 * 1024 * 1024;

/**
 * Like `require`, but keeps what V8 has compiled by the time that a command is under way.
 * Node's own cache needs version 22, and keeps only a file's top level.
 * `file` must be ASCII, and named for its content, since V8 compares only the length.
 */
export function requireCompiled(file: string): unknown {
  const home = homeOf(process.env);
  const command = /^[a-z]{1,20}$/.exec(process.argv[2] ?? "")?.[0] ?? "other";
  const cache = join(codeCacheOf(home), command);
  const label = Buffer.from(`${file}\n`);
  const script = new Script(
    `(function (module, exports, require, __filename) {${readFileSync(file, "latin1")}\n})`,
    { filename: file, cachedData: readCode(cache, label) },
  );
  if (script.cachedDataRejected !== false) {
    const save = (code?: number): void => {
      process.off("exit", save);
      // The store makes the home folder, and makes it private.
      if (code !== EXIT.usage && existsSync(storeFileOf(home))) writeCode(cache, label, script);
    };
    process.on("exit", save);
    setTimeout(save, SAVE_AFTER_MS).unref();
  }
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, createRequire(file), file);
  return module.exports;
}

// A cache that cannot be read or written costs only time.

function readCode(cache: string, label: Buffer): Buffer | undefined {
  try {
    const saved = readFileSync(cache);
    return label.equals(saved.subarray(0, label.length)) ? saved.subarray(label.length) : undefined;
  } catch {
    return undefined;
  }
}

function writeCode(cache: string, label: Buffer, script: Script): void {
  const partial = `${cache}.${process.pid}`;
  try {
    if (freeBytes(cache) < LEAST_FREE_BYTES) return;
    mkdirSync(dirname(cache), { recursive: true });
    try {
      // V8 would run what a power cut left of an unsynced file.
      writeFileSync(partial, Buffer.concat([label, script.createCachedData()]), { flush: true });
      renameSync(partial, cache);
    } finally {
      rmSync(partial, { force: true });
    }
  } catch {}
}
