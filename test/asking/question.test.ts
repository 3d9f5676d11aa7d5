import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ELSE, scriptedAgent } from "../acp/agent.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, call, say, startModel } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";
import { tempFolder } from "../support/temp.ts";

const QUESTION = { read_only: true };
const FILES = { "a.txt": "committed\n" };

test("a question reads uncommitted files, and its follow-up reads them as they then are", async () => {
  const mark = join(tempFolder(), "ran");
  const { run, send, muster, model, top, git } = await makeLibrary(
    { root: [bash("cat a.txt | grep ."), say("First."), bash("cat a.txt"), say("Second.")] },
    FILES,
  );
  writeFileSync(join(top, "a.txt"), "uncommitted\n");
  const touch = `touch ${mark}`;
  const answered = await run({ ...QUESTION, check: [touch], setup: touch, protect: ["a.txt"] });
  expect(answered).toMatchObject({
    status: "done",
    readOnly: true,
    branch: null,
    report: "First.",
  });
  expect(JSON.stringify(model.requests[0].body)).not.toMatch(/commit message|checks|checked/i);
  expect(model.requests[1].news).toContain("uncommitted");

  writeFileSync(join(top, "a.txt"), "newer\n");
  expect(await send("And now?")).toMatchObject({ branch: null, report: "Second." });
  expect(model.requests[2].news).toMatch(/changed these.*a\.txt[\s\S]*And now\?/);
  expect(model.requests[3].news).toContain("newer");
  expect([model.requests.length, existsSync(mark), git("branch")]).toEqual([4, false, "* main"]);
  await expect(muster.land()).rejects.toThrow("is a question");
  expect(await muster.diff()).toMatchObject({
    patch: "",
    notice: expect.stringMatching(/question/),
  });
});

test("the first command that does more than look waits for the setup, whose failure only the agent hears", async () => {
  const { run, model, git } = await makeLibrary({
    root: [
      bash("ls"),
      bash("echo x > scratch; cat made"),
      bash("touch more; cat made"),
      say("So."),
    ],
  });
  const setup = "echo SET-UP >> made; echo BROKEN; false";
  expect(await run({ ...QUESTION, setup })).toMatchObject({ status: "done", decisions: [] });
  expect(model.requests[1].news).not.toContain("made");
  expect(model.requests[2].news).toMatch(/^SET-UP[\s\S]*Setup failed[\s\S]*BROKEN/);
  expect(model.requests[3].news.trim()).toBe("SET-UP");
  expect(git("status", "--porcelain")).toBe("");
});

test("a question's tasks answer too, and nothing of theirs is checked or kept", async () => {
  const part = { id: "part", title: "Part", description: "Look", checks: ["false"] };
  const { run, model } = await makeLibrary({
    root: [call("delegate", { tasks: [part] }), bash("ls"), say("Whole.")],
    part: [call("write", { path: "b", content: "" }), bash("touch left"), say("Half.")],
  });
  expect(await run(QUESTION)).toMatchObject({ report: "Whole.", progress: { done: 2 } });
  expect(model.of("part")[1].news).toContain('no tool "write"');
  expect(model.of("root")[1].news).toContain("Its answer:\nHalf.");
  expect(model.of("root")[2].news).not.toContain("left");
});

test("an outside agent answers a question, after the setup that its command needs", async () => {
  const seen = join(tempFolder(), "seen");
  const agent = scriptedAgent([[ELSE, { run: `cp made ${seen}` }, { say: "Outside." }]]);
  const { run } = await makeLibrary();
  const answered = await run({ ...QUESTION, ...agent.settings, setup: "echo SET-UP > made" });
  expect(answered).toMatchObject({ status: "done", branch: null, report: "Outside." });
  expect(readFileSync(seen, "utf8")).toBe("SET-UP\n");
});

test("a pipe gets the answer alone, and --land is refused as a flag but not as a standing setting", async () => {
  const answer = "# It adds\n\nSee `sum.mjs:1`.";
  const { muster } = makeMuster();
  const { flags } = await startModel({ root: [say(answer)] });
  const ask = ["run", "What does sum do?", "--read-only", ...flags];
  expect(await muster([...ask, "--land"])).toMatchObject({ code: 2 });
  const answered = await muster(ask, { env: { MUSTER_LAND: "true", MUSTER_PR: "true" } });
  expect(answered).toMatchObject({ code: 0, stdout: `${answer}\n` });
  expect(answered.stderr).toContain("answered your question");
});
