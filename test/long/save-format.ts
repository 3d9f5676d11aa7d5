// Run once for each new format. A released format's fixture never changes.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { FORMAT } from "../../src/store/format.ts";
import { SCRIPTS } from "../formats/waiting-run.ts";
import { startModel } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";

const file = join(import.meta.dirname, `../formats/format-${FORMAT}.tar.gz`);

test.runIf(!existsSync(file))(
  "saves a waiting run, and its checkout, as this format's fixture",
  async () => {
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
    execFileSync("tar", ["-czf", file, "--exclude=*.sample", "-C", root, "project", "state"]);
  },
);
