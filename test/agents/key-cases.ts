// What each program must do where there is a key and no login, as in CI.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { makeAgent } from "./harness.ts";
import { type AgentName, RECIPES } from "./recipes.ts";

export const KEY = "dummy-key-from-a-variable";

/** Its model takes only `accepted`, and `env` holds the only key. */
export async function makeKeyedWorker(agent: AgentName, env: object, accepted = KEY) {
  const script = ({ heard }) => ({ text: heard.includes("Once more") ? "Again." : "Done." });
  const setUp = { recipe: RECIPES[agent].withoutLogin, key: accepted };
  const worker = await makeAgent(agent, script, undefined, setUp);
  Object.assign(worker.env, env);
  return { ...worker, run: ["run", "Greet", "--agent", agent, "--sandbox", "on", "--no-review"] };
}

export function keyCases(agent: AgentName, ...variables: string[]) {
  test.each(variables)("%s is enough, turn after turn, and is saved nowhere", async (name) => {
    const { json, run, root, requests } = await makeKeyedWorker(agent, { [name]: KEY });

    expect(await json(run)).toMatchObject({ status: "done", report: "Done." });
    await json(["send", "root", "Once more"]);
    expect(await json(["wait"])).toMatchObject({ status: "done", report: "Again." });

    expect(requests.at(-1).heard).not.toContain("interrupted");
    expect(spawnSync("grep", ["-rlF", KEY, root], { encoding: "utf8" }).stdout).toBe("");
  });
}
