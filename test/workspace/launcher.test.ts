import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launch, NOT_FOUND } from "../../src/workspace/launcher.ts";
import { tempFolder } from "../support/temp.ts";

const env = { PATH: process.env.PATH, KEPT: "kept" };
const sh = (script, more = {}) =>
  launch(env, { program: "sh", args: ["-c", script], directory: "/", ...more });

test("arguments and variables stay text", async () => {
  const directory = tempFolder();
  const text = `it's $(touch made) \`touch made\` "é" \\ %s\n*`;
  const args = ["-c", 'printf "%s|%s" "$1" "$TEXT"', "sh", text];
  const { stdout } = await sh("", { args, directory, variables: { TEXT: text } });
  expect(stdout.toString()).toBe(`${text}|${text}`);
  expect(existsSync(join(directory, "made"))).toBe(false);
});

test.each([512, 300_000])("%i bytes of any value go in and come out whole", async (length) => {
  const input = Buffer.from(Array.from({ length }, (_, at) => at % 256));
  const { stdout, ...rest } = await sh("cat; printf oh >&2; exit 3", { input });
  expect(stdout.equals(input)).toBe(true);
  expect(rest).toEqual({ exit: 3, stderr: "oh" });
});

test("one program's variables and unread input never reach the next", async () => {
  await sh("true", { variables: { MINE: "mine", KEPT: undefined }, input: "unread" });
  expect((await sh('cat; echo "$MINE/$KEPT"')).stdout.toString()).toBe("/kept\n");
});

test.each([undefined, 10])("a missing program or folder has its own code", async (maxBytes) => {
  const missing = join(tempFolder(), "missing");
  expect((await sh("true", { program: missing, maxBytes })).exit).toBe(NOT_FOUND);
  expect((await sh("true", { directory: missing, maxBytes })).exit).toBe(NOT_FOUND);
});

test("a launcher outlives Ctrl-C, and one that is killed fails only its own program", async () => {
  const parent = (await sh("echo $PPID")).stdout.toString();
  process.kill(Number(parent), "SIGINT");
  expect((await sh("echo $PPID")).stdout.toString()).toBe(parent);
  expect((await sh("kill -9 $PPID")).exit).toBe(128);
  expect((await sh("true")).exit).toBe(0);
});
