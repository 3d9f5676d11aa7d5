import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { stringify } from "yaml";
import { makeCheckout } from "../support/checkout.ts";
import { exampleIn } from "../support/manual.ts";
import { needs } from "../support/needs.ts";
import { ACTION, mapValues } from "./job.ts";

const { test } = needs("actionlint");

// actionlint knows an action's inputs and outputs only if the action is in the same repository.
const EXAMPLE = exampleIn("verify.md", "In GitHub Actions", "yaml").replace(/OWNER\S+/, "./");

function lint(workflow) {
  const files = { "action.yml": stringify(ACTION), ".github/workflows/verify.yml": workflow };
  const { top, env } = makeCheckout(files);
  const { status, stdout } = spawnSync("actionlint", { cwd: top, env, encoding: "utf8" });
  return { status, stdout };
}

test("actionlint passes the manual's workflow, and would see a wrong input or output in it", () => {
  expect(lint(EXAMPLE)).toEqual({ status: 0, stdout: "" });
  expect(lint(EXAMPLE.replace("fail-on-", "").replace(".status", ".state")).stdout).toMatch(
    /input "questioned" is not defined[\s\S]*property "state" is not defined/,
  );
});

test("actionlint passes the manual's workflow for a backlog", () => {
  const workflow = exampleIn("pull-requests.md", "In GitHub Actions", "yaml");
  expect(lint(workflow)).toEqual({ status: 0, stdout: "" });
});

test("actionlint passes the workflow that runs Muster's own tests", () => {
  const workflow = readFileSync(new URL("../../.github/workflows/test.yml", import.meta.url));
  expect(lint(workflow)).toEqual({ status: 0, stdout: "" });
});

test("actionlint passes the action's steps, which it reads only as a job's", () => {
  const inputs = mapValues(ACTION.inputs, () => ({ type: "string" }));
  const outputs = mapValues(ACTION.outputs, ({ value }) => value);
  const verify = { "runs-on": "ubuntu-latest", outputs, steps: ACTION.runs.steps };

  expect(lint(stringify({ on: { workflow_call: { inputs } }, jobs: { verify } }))).toEqual({
    status: 0,
    stdout: "",
  });
});
