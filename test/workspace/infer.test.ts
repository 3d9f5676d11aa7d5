import { expect, test } from "vitest";
import { infer } from "../../src/project/infer.ts";
import { withProject } from "../../src/workspace/checkout.ts";
import { makeCheckout } from "../support/checkout.ts";

test.for([
  ["nothing known", { a: "" }, undefined, []],
  [
    "a byte-order mark",
    { "package.json": '\uFEFF{"scripts":{"test":"t"}}' },
    undefined,
    ["npm test"],
  ],
  [
    "a subfolder, whose wrapper has no x bit",
    { "api/pom.xml": "", "api/mvnw": "#!/bin/sh\n" },
    undefined,
    ["cd api && bash ./mvnw -B test"],
  ],
])("setup and checks are inferred for a project with %s", async ([, files, setup, checks]) => {
  const { top, env, git } = makeCheckout(files);
  const head = git("rev-parse", "HEAD");
  const inferred = await withProject(top, head, env, (project) => infer(project, () => true));
  expect(inferred).toMatchObject({ setup, checks: checks.map((command) => ({ command })) });
});
