import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { startModel, write } from "../support/model-server.ts";
import { makeAgent } from "./harness.ts";
import { RECIPES } from "./recipes.ts";

const greets = (agent, line) => (request) => {
  const { name, args } = RECIPES[agent].write("greeting.txt", line);
  return request.calls.length === 0 ? { tool: name, args } : { text: `${agent} wrote it.` };
};

test("Claude Code, Codex and the built-in agent try one ask, and are judged alike", async () => {
  const { env, json, git, muster, requests } = await makeAgent("claude", greets("claude", "helo"));
  const codex = await makeAgent("codex", greets("codex", "hello"));
  const model = await startModel({ "try-3": [write("greeting.txt", "hello\nto all\n")] });
  writeFiles(env.HOME, RECIPES.codex.files(codex.url));
  Object.assign(env, RECIPES.codex.env(codex.url, env.HOME), {
    PATH: [env.PATH, codex.env.PATH].join(delimiter),
  });

  const done = await json([
    ...["run", "Greet", "--sandbox", "on", "--max-fixes", "0"],
    ...["--check", "grep -x hello greeting.txt", "--model", model.name, "--base-url", model.url],
    ...["claude", "codex", "general"].flatMap((agent) => ["--try-agent", agent]),
  ]);

  expect(done.tries).toMatchObject([
    { agent: "claude", status: "failed", size: { added: 1 } },
    { agent: "codex", status: "done", chosen: true },
    { agent: null, model: model.name, status: "done" },
  ]);
  const askers = (all) => [...new Set(all.map(({ who }) => who))];
  expect([requests, codex.requests].map(askers)).toEqual([["try-1"], ["try-2"]]);
  expect(["review:try-2", "review:try-3"].map((who) => model.of(who).length)).toEqual([1, 1]);
  expect(git("show", `${done.branch}:greeting.txt`)).toBe("hello");
  expect((await muster(["status", done.run])).stdout).toMatch(/try-2 +codex +done/);
});
