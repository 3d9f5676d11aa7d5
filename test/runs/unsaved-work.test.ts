import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { interceptGit } from "../support/intercepted-git.ts";
import { ASK, directoryIn, makeLibrary } from "../support/library.ts";
import { bash, call, hang, say, startModel, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";

const EARLIER = "an earlier snapshot of the work is used";

test("a workspace that goes before its report is saved sends the worker back", async () => {
  const { start, json, git, env } = makeMuster();
  const saving = interceptGit(env, "write-tree");
  const report = () => {
    saving.arm();
    return say("Done.");
  };
  const model = await startModel({
    root: [write("a.txt", "lost"), report, write("a.txt", "again")],
  });
  const running = start(["run", ASK, ...model.flags, "--no-review"], { env: saving.env });
  await until("the work is being saved", saving.held);
  await running.kill();
  rmSync(directoryIn(model.requests[0]), { recursive: true });
  const done = await json(["resume"]);
  expect(model.requests[2].news).toContain("Your workspace was gone");
  expect([git("show", `${done.branch}:a.txt`), done.tasks[0].fixes]).toEqual(["again", 0]);
});

test.each([
  ["is gone", (directory) => rmSync(directory, { recursive: true }), () => bash("true")],
  ["cannot be saved", () => {}, () => bash("rm README.md && mkfifo README.md")],
])("diff and stop say so when the workspace %s", async (cause, spoil, step) => {
  const { start, muster, model, events } = await makeLibrary({ root: [step, hang] });
  await start();
  spoil(directoryIn(await until("the second request", () => model.requests[1])));
  const said = expect.stringMatching(new RegExp(`${EARLIER}.*${cause}`));
  expect(await muster.diff()).toMatchObject({ patch: "", notice: said });
  expect((await muster.stop()).tasks[0].result).toEqual(said);
  expect(await events("notice")).toContainEqual(expect.objectContaining({ text: said }));
});

test("diff changes nothing that Muster keeps about a workspace", async () => {
  const { start, muster, model, env } = await makeLibrary({ root: [write("a.txt", "new"), hang] });
  const { run } = await start();
  await until("the second request", () => model.requests[1]);
  const folder = join(env.MUSTER_HOME, "runs", run, "git/copies");
  const kept = () =>
    readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile())
      .map((path) => [path, statSync(path).ino, readFileSync(path)]);
  const before = kept();
  expect((await muster.diff()).patch).toContain("+new");
  expect(before).not.toEqual([]);
  expect(kept()).toEqual(before);
});

test("a conflict that cannot be read is not taken for one that was resolved", async () => {
  const part = (id) => ({ id, title: id, description: "Do it." });
  const { open, env, settings, model } = await makeLibrary({
    root: [call("delegate", { tasks: [part("a")], background: true }), () => mine()],
    a: [write("README.md", "theirs\n")],
  });
  const reader = interceptGit(env, "grep", "echo 'fatal: cannot read' >&2; exit 128");
  const mine = () => {
    reader.arm();
    return write("README.md", "mine\n");
  };
  const muster = await open({ env: { ...env, ...reader.env } });
  const ended = await muster.wait(
    await muster.start({ ask: ASK, settings: { ...settings, jobs: 1 } }),
  );
  expect(model.of("root").at(-1).heard).toContain("conflicts");
  expect(ended).toMatchObject({ status: "failed", branch: null });
  expect(ended.tasks[0].result).toContain("cannot read");
});

test("an unexpected fault is logged with its stack", async () => {
  const { run, events } = await makeLibrary({
    root: [
      bash("true"),
      (request) => {
        const records = join(directoryIn(request), "../../git/copies/work%2Froot");
        writeFileSync(join(records, "state.json"), "{ broken");
        return say("Done.");
      },
    ],
  });
  await expect(run()).rejects.toThrow(SyntaxError);
  const [fault] = await events("fault");
  expect(fault.stack).toMatch(/^SyntaxError.*\n(.*\n)*.*workspace\/copy\.ts/);
});
