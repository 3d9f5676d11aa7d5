// Run after each change to the newest format, until it is released.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { FORMAT } from "../../src/store/format.ts";
import { fixtureOf, RELEASED } from "../formats/fixtures.ts";
import { SCRIPTS } from "../formats/waiting-run.ts";
import { startModel } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";

/** Git's sample hooks are unused, compiled code suits only its own build, and the reserve is filler. */
const LEFT_OUT = ["--exclude=*.sample", "--exclude=state/cache/code", "--exclude=state/reserve"];

test("saves a waiting run, and its checkout, as this format's fixture", async () => {
  expect(RELEASED[FORMAT], `Format ${FORMAT} is released. Add a new one.`).toBeUndefined();
  const { root, env, json } = makeMuster();
  const { flags } = await startModel(SCRIPTS);
  const { tasks } = await json(
    ["run", "Add both parts", "--check", "test -s colour.txt", ...flags],
    4,
  );
  expect(tasks.map(({ status }) => status)).toEqual(["waiting", "done", "waiting"]);
  const store = new DatabaseSync(join(env.MUSTER_HOME, "store.db"));
  // These rows name the machine, and have expired by the time that anyone reads them.
  store.exec("delete from holders; vacuum");
  store.close();
  execFileSync("tar", ["-czf", fixtureOf(FORMAT), ...LEFT_OUT, "-C", root, "project", "state"]);
});
