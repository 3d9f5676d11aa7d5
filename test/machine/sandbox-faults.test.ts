import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MachineFault } from "../../src/machine-faults.ts";
import { usesSandbox } from "../../src/shell/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

// macOS has its sandbox at a fixed path, so nothing on the PATH can stand in for it.
const testOnLinux = test.runIf(process.platform === "linux");

const failing = (words) => `echo "bwrap: ${words}" >&2; exit 1`;

function withProgram(script) {
  const env = { PATH: tempFolder() };
  const file = join(env.PATH, "bwrap");
  const install = (text) => writeFileSync(file, `#!/bin/sh\n${text}`, { mode: 0o755 });
  install(script);
  return { install, uses: () => usesSandbox({ sandbox: "auto" }, env) };
}

testOnLinux.each([
  [failing("Can't create eventfd: Too many open files"), /ulimit -n/],
  [failing("error while loading shared libraries: libc.so.6: Too many open files"), /ulimit -n/],
  [failing("Creating new namespace failed: Resource temporarily unavailable"), /That may pass/],
  [failing("Can't mount tmpfs on /newroot/dev: Cannot allocate memory"), /no memory/],
  ["kill -9 $$", /SIGKILL.*That may pass/],
])("auto keeps the sandbox through a fault that may pass: %s", (script, words) => {
  const { install, uses } = withProgram(script);
  expect(uses).toThrow(MachineFault);
  expect(uses).toThrow(words);
  install("exit 0");
  expect(uses()).toBe(true);
});

testOnLinux.each([
  "Creating new namespace failed: Operation not permitted",
  "setting up uid map: Permission denied",
  "No permissions to create new namespace, likely because the kernel does not allow it",
  "Creating new namespace failed, likely because the kernel does not support user namespaces",
])("auto goes without a sandbox where the system forbids one: %s", (words) => {
  expect(withProgram(failing(words)).uses()).toBe(false);
});
