import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeLibrary } from "../support/library.ts";
import { bash } from "../support/model-server.ts";

test("the model is asked while the files are written, and its call waits for them", async () => {
  const asked = () => {
    writeFileSync(mark, "");
    return bash("cat slow.txt");
  };
  const files = { "slow.txt": "It is here.\n", ".gitattributes": "slow.txt filter=slow\n" };
  const { run, root, git, model } = await makeLibrary({ root: [asked] }, files);
  const mark = join(root, "asked");
  git("config", "filter.slow.smudge", `until [ -e ${mark} ]; do sleep 0.02; done; cat`);
  expect((await run({ review: false })).status).toBe("done");
  expect(model.of("root")[1].news).toBe("It is here.\n");
});

test("a setup that could fail runs before any request, and one from the cache is in the brief", async () => {
  const ranFirst = [];
  const look = () => {
    ranFirst.push(existsSync(mark));
    return bash("cat node_modules/a");
  };
  const { run, root, model } = await makeLibrary({ root: [look] });
  const mark = join(root, "ran");
  const settings = {
    review: false,
    setup: `mkdir node_modules; echo 1 > node_modules/a; touch ${mark}`,
  };
  await run(settings);
  await run(settings);
  expect(ranFirst[0]).toBe(true);
  const { brief, news } = model.of("root").at(-1);
  expect([brief.includes("The setup has run here"), news]).toEqual([true, "1\n"]);
});
