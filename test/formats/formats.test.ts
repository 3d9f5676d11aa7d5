import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { FORMAT } from "../../src/store/format.ts";
import { startModel } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";
import { SCRIPTS } from "./waiting-run.ts";

/** Unpacks a fixture, and changes the paths in it to where it now lies. */
function unpack(format, { root, top }) {
  rmSync(top, { recursive: true });
  execFileSync("tar", [
    "-xzf",
    join(import.meta.dirname, `format-${format}.tar.gz`),
    "--no-same-owner",
    "-C",
    root,
  ]);
  const store = new DatabaseSync(join(root, "state/store.db"));
  const saved = dirname(store.prepare("select checkout from runs").get().checkout);
  const columns = {
    runs: ["checkout", "data"],
    decisions: ["checkout", "data"],
    checkouts: ["path", "data"],
  };
  for (const [table, names] of Object.entries(columns)) {
    for (const name of names)
      store.prepare(`update ${table} set ${name} = replace(${name}, ?, ?)`).run(saved, root);
  }
  store.close();
  for (const name of readdirSync(root, { recursive: true }).filter((each) =>
    /\/(alternates|config)$/.test(each),
  )) {
    writeFileSync(join(root, name), readFileSync(join(root, name), "utf8").replaceAll(saved, root));
  }
}

const FORMATS = Array.from({ length: FORMAT }, (_, at) => at + 1);

test.each(FORMATS)(
  "a store of format %i opens whole, and its waiting run goes on",
  async (format) => {
    const world = makeMuster();
    const { json, git } = world;
    unpack(format, world);
    const model = await startModel(SCRIPTS);
    const waiting = await json(["resume", "--base-url", model.url], 4);
    expect(waiting.tasks[1]).toMatchObject({
      id: "a",
      result: "RESULT-A",
      receipt: { checks: [{ exit: 0 }] },
    });
    expect(await json(["inbox"])).toMatchObject([
      { id: "d1", text: "Which colour?", options: ["red", "teal"] },
    ]);
    await json(["answer", "d1", "teal"]);
    const { branch } = await json(["wait"]);
    expect(["a", "b", "colour"].map((name) => git("show", `${branch}:${name}.txt`))).toEqual([
      "A",
      "B",
      "teal",
    ]);
    expect(model.requests.map(({ who, step }) => `${who} ${step}`)).toEqual([
      "b 2",
      "b 3",
      "root 1",
      "review:root 0",
    ]);
    expect(model.of("root")[0].news).toContain("RESULT-A");
  },
);
