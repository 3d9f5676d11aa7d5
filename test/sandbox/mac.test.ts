import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { realpathSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MacTemp } from "../../src/shell/mac-temp.ts";
import { tempFolder } from "../support/temp.ts";

async function makeTemp() {
  const temp = new MacTemp(join(tempFolder(), "a long name ".repeat(10)));
  onTestFinished(() => temp.removeLink());
  await temp.make();
  const cwd = tempFolder();
  const env = { PATH: temp.withPrograms({ PATH: "/usr/bin:/bin" }), TMPDIR: temp.path };
  const sh = (text) => execFileSync("sh", ["-c", text], { cwd, env, encoding: "utf8" }).trim();
  return { temp, cwd, sh };
}

test.each([
  ["", "tmp", false],
  ["-d", "tmp", true],
  ["-q -t 'my name'", "my name", false],
  ["-dt build", "build", true],
])("mktemp %s makes its %s in the private temp folder", async (args, prefix, isFolder) => {
  const { temp, sh } = await makeTemp();
  const made = realpathSync(sh(`mktemp ${args}`));
  expect(dirname(made)).toBe(temp.folder);
  expect([basename(made).split(".")[0], statSync(made).isDirectory()]).toEqual([prefix, isFolder]);
});

test("mktemp with a template of the caller's is left as it is", async () => {
  const { cwd, sh } = await makeTemp();
  expect(dirname(sh(`mktemp -d ${cwd}/own.XXXXXX`))).toBe(cwd);
});

test("the private temp folder has room for a socket, however long its real path is", async () => {
  const { temp } = await makeTemp();
  const server = createServer().listen(join(temp.path, "socket"));
  onTestFinished(() => void server.close());
  await once(server, "listening");
  expect(statSync(join(temp.folder, "socket")).isSocket()).toBe(true);
});
