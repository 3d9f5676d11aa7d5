import { expect, test } from "vitest";
import { bash, startModel } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";

test("diff --stat is git's, and its JSON has renames, binary files and odd names", async () => {
  const command = String.raw`mv README.md READ.md; printf '\0' > bin; echo 1 > $'a\tb\n\e[2J'; echo 1 > é`;
  const model = await startModel({ root: [bash(command)] });
  const { muster, json, git } = makeMuster();
  const { branch } = await json(["run", "Change", ...model.flags, "--no-review"]);
  const gits = git("-c", "core.quotePath=false", "diff", "--stat", "main", branch);
  expect((await muster(["diff", "--stat"])).stdout).toBe(`${gits}\n`);
  expect((await json(["diff", "--stat"])).stat.files).toEqual([
    { path: "READ.md", from: "README.md", added: 0, removed: 0 },
    { path: "a\tb\n\x1b[2J", added: 1, removed: 0 },
    { path: "bin", added: null, removed: null },
    { path: "é", added: 1, removed: 0 },
  ]);
});
