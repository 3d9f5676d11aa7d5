import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { openShell } from "../shell/setup.ts";
import { writeFiles } from "../support/checkout.ts";
import { tempFolder } from "../support/temp.ts";

test("temp files work, and go with the shell", async () => {
  const { run, shell } = openShell({ sandbox: "on" });
  const { output, exit } = await run(`cd "$(mktemp -d)" && zsh -fc 'cat <<<$TMPDIR'`);
  expect([exit, existsSync(output.trim())]).toEqual([0, true]);
  await shell.close();
  expect(existsSync(output.trim())).toBe(false);
});

test("keys are hidden in any letter case, and the home folder is read-only", async () => {
  const home = tempFolder();
  writeFiles(home, { ".ssh/id": "text", notes: "text" });
  const { run, shell } = openShell({ sandbox: "on", home });
  expect((await run("cat ~/notes")).output).toBe("text");
  for (const text of ["cat ~/.ssh/id", "cat ~/.SSH/id", "touch ~/new"])
    expect((await run(text)).exit).toBe(1);
  await expect(shell.locate("~/.SSH/id", "read")).rejects.toThrow("hidden");
});
