import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openShell } from "./setup.ts";

test("50 kB is shown whole, and leaves no file", async () => {
  const { run, shell, outputDirectory } = openShell();
  expect((await run("yes | head -c 50000")).output).toBe("y\n".repeat(25_000));
  await shell.close();
  expect(readdirSync(outputDirectory)).toEqual([]);
});

test("a long output keeps its head and tail, and is whole in a private file", async () => {
  const { run, outputDirectory } = openShell();
  const { output } = await run("printf a; yes €€€ | head -200000; printf yz");
  const file = join(outputDirectory, "call.log");
  expect(output).toMatch(/^a[€\n]+\[.*\][€\n]+yz$/);
  expect(output).toContain(file);
  expect(Buffer.byteLength(output)).toBeLessThan(50_500);
  expect(readFileSync(file, "utf8") === `a${"€€€\n".repeat(200_000)}yz`).toBe(true);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("the file stops at 100 MB, and the tail is still the true end", async () => {
  const { run, outputDirectory } = openShell();
  const { output } = await run("yes | head -c 101000000; echo END");
  expect(output).toMatch(/limit is 100 MB.*END\n$/s);
  expect(statSync(join(outputDirectory, "call.log")).size).toBeLessThan(100_000_100);
});

test("a file that cannot be written costs only the middle", async () => {
  const { run, outputDirectory } = openShell();
  mkdirSync(join(outputDirectory, "call.log"), { recursive: true });
  expect((await run("seq 100000")).output).toMatch(/^1\n.*Not all of it.*100000\n$/s);
});

test("a server that keeps the pipe open lives on, and stays out of later outputs", async () => {
  const { run } = openShell();
  const server = "until [ -e go ]; do sleep 0.01; done; seq 100000 && touch wrote; sleep 60";
  expect((await run(`(${server}) & echo started`)).output).toBe("started\n");
  const next = await run("touch go; until [ -e wrote ]; do sleep 0.01; done; echo next");
  expect(next.output).toBe("next\n");
});

test("a writer that never pauses does not hold up its command", async () => {
  const { run } = openShell();
  expect((await run("yes &")).ending).toBe("exited");
  expect((await run("echo next")).output).toBe("next\n");
});
