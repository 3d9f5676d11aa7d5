import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { interceptGit } from "../support/intercepted-git.ts";
import { ASK, directoryIn, isRunning } from "../support/library.ts";
import { bash, call, startModel, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";

/**
 * Freezes a supervisor as it starts git to write a workspace's files, and lets `resume` take over.
 * `scriptsWith` is given `arm`, which picks the moment, and `thaw`, a step that wakes both.
 */
async function withFrozenSupervisor(scriptsWith) {
  const { start, json, git, env } = makeMuster({ "shared.txt": "base\n" });
  const writer = interceptGit(env, "read-tree --reset -u");
  const thaw = async () => {
    process.kill(frozen.pid, "SIGCONT");
    writer.release();
    await until("its git has ended", () => !isRunning(writer.held()));
    await until("it has caught up", () => frozen.output.stdout.includes("write shared.txt"));
    return bash("cat shared.txt");
  };
  const model = await startModel(scriptsWith({ arm: writer.arm, thaw }));
  const frozen = start(["run", ASK, ...model.flags, "--no-review"], { env: writer.env });
  await until("git is about to write", writer.held);
  process.kill(frozen.pid, "SIGSTOP");
  onTestFinished(() => void frozen.kill("SIGCONT"));
  const done = await json(["resume"]);
  expect(model.of("root").at(-1).news).toBe("mine\n");
  expect(git("show", `${done.branch}:shared.txt`)).toBe("mine");
  expect(await frozen.done).toMatchObject({ code: 0 });
}

test("a supervisor frozen in a rebuild cannot undo its successor's work", () =>
  withFrozenSupervisor(({ arm, thaw }) => ({
    root: [
      // The first request is made while the workspace is still being written.
      bash("true"),
      (request) => {
        rmSync(directoryIn(request), { recursive: true });
        arm();
        return bash("true");
      },
      write("shared.txt", "mine\n"),
      thaw,
    ],
  })));

test("a supervisor frozen in a merge cannot undo its successor's work", () =>
  withFrozenSupervisor(({ arm, thaw }) => ({
    root: [
      call("delegate", { tasks: [{ id: "a", title: "A", description: "Do it." }] }),
      write("shared.txt", "mine\n"),
      thaw,
    ],
    a: [write("shared.txt", "child\n"), () => arm()],
  })));
