import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, call, hang, inTurn, say, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { usePostgres } from "../support/postgres.ts";
import { makeFleet } from "./setup.ts";

needs("postgres").describe("on PostgreSQL", () => {
  const newDatabase = usePostgres();

  test("another machine goes on from a dead one's last saved step, and the branch arrives", async () => {
    const { worker, detach, json, model, git } = await makeFleet(newDatabase(), {
      root: [bash("echo once >> a.txt"), inTurn(hang, say("Still here.")), bash("cat a.txt")],
    });
    const first = await worker("first");
    await detach("--check", "test -s a.txt");
    await until("the second request", () => model.of("root").length === 2);
    const { workers } = await json(["status", "--all"]);
    expect(workers).toMatchObject([{ slots: 4, tasks: [expect.stringMatching(/\/root$/)] }]);
    await first.kill();
    const second = await worker("second");
    const { branch } = await json(["wait"]);
    expect(git("show", `${branch}:a.txt`)).toBe("once");
    expect(model.of("root")[2].news).toContain(`rebuilt from saved work, at ${second.home}`);
  });

  test("a task keeps to its machine, which on SIGTERM finishes its step and hands it over", async () => {
    let reply: (answer: object) => void;
    const { worker, detach, json, model, git } = await makeFleet(newDatabase(), {
      root: [
        call("ask", { question: "Which?" }),
        () => new Promise((resolve) => (reply = resolve)),
        bash("pwd"),
      ],
    });
    const first = await worker("first");
    await detach();
    const [decision] = (await json(["wait"], 4)).decisions;
    const second = await worker("second");
    await json(["answer", decision.id, "That one"]);
    await until("the second request", () => reply);
    const left = first.kill("SIGTERM");
    await until("it is handing over", () => first.output.stdout.includes("Handing over"));
    reply(bash("pwd > where.txt"));
    expect((await left).code).toBe(0);
    const { branch } = await json(["wait"]);
    expect(git("show", `${branch}:where.txt`)).toContain(first.home);
    expect(model.of("root").map(({ step }) => step)).toEqual([0, 1, 2, 3]);
    expect(model.of("root")[3].news).toContain(second.home);
  });

  test("limits, changes, landing from another clone and gc all work", async () => {
    const { worker, detach, plan, json, git, remote, root, top } = await makeFleet(newDatabase(), {
      a: [write("a.txt", "A")],
      b: [write("b.txt", "B")],
      root: [say("Done."), write("c.txt", "C")],
    });
    await worker("first");
    const { run } = await detach(
      "--check",
      "git cat-file -e HEAD:README.md",
      "--max-tokens",
      "1",
      ...plan([{ id: "a" }, { id: "b", after: ["a"] }]),
    );
    await json(["wait"], 3);
    const { branch } = await json(["resume", "--max-tokens", "100000"]);
    await json(["gc", "--older-than", "0s"]);
    expect(git("ls-remote", remote)).toBe("");
    expect((await json(["diff", "a"])).size.files).toBe(1);
    git("switch", "-q", branch);
    git("commit", "-q", "--allow-empty", "-m", "My own");
    git("switch", "-q", "main");
    await json(["send", "root", "Add c"]);
    await json(["wait"]);
    expect(git("log", "--format=%s", branch)).toContain("My own");

    const clone = join(root, "clone");
    git("clone", "-q", "--single-branch", "--no-local", top, clone);
    const elsewhere = { cwd: clone, env: { MUSTER_HOME: join(root, "elsewhere") } };
    expect((await json(["diff", run], 0, elsewhere)).size.files).toBe(3);
    writeFileSync(join(clone, "README.md"), "Changed.");
    git(
      "-C",
      clone,
      "-c",
      "user.name=T",
      "-c",
      "user.email=t@example.com",
      "commit",
      "-qam",
      "Move on",
    );
    expect((await json(["land", run], 0, elsewhere)).rechecked).toBe(true);
    expect(git("-C", clone, "ls-files")).toBe("README.md\na.txt\nb.txt\nc.txt");
  });

  test("a stop reaches the worker, and the kept work arrives", async () => {
    const { worker, detach, json, model, git } = await makeFleet(newDatabase(), {
      root: [write("a.txt", "A"), hang],
    });
    await worker("first");
    await detach();
    await until("the second request", () => model.of("root").length === 2);
    const { status, kept } = await json(["stop"]);
    expect([status, git("show", `${kept}:a.txt`)]).toEqual(["stopped", "A"]);
  });

  test("a worker needs no checkout, for its sandbox or for the gate", async () => {
    const { worker, detach, json, git, top, env } = await makeFleet(newDatabase(), {
      root: [bash("git log --oneline > a.txt")],
    });
    const { run } = await detach("--gate", "echo pass", "--check", "test -s a.txt");
    renameSync(top, `${top}-away`);
    await worker("first");
    await json(["wait", run], 0, { cwd: env.HOME });
    renameSync(`${top}-away`, top);
    expect(git("show", `${(await json(["status", run])).branch}:a.txt`)).toContain("Add files");
  });

  test("files that the remote refuses go back to the worker, and hang nothing", async () => {
    const { worker, detach, json, remote, model } = await makeFleet(newDatabase(), {
      root: [write("a.txt", "A")],
    });
    await detach("--max-fixes", "1");
    writeFileSync(join(remote, "hooks/pre-receive"), "#!/bin/sh\necho TOO-LARGE; exit 1\n", {
      mode: 0o755,
    });
    await worker("first");
    expect((await json(["wait"], 1)).status).toBe("failed");
    expect(model.of("root").at(-1).news).toContain("TOO-LARGE");
  });

  test("with no remote, the process that starts a run serves it", async () => {
    const { json, model, git } = await makeFleet(newDatabase(), { root: [write("a.txt", "A\0")] });
    const { branch } = await json(["run", "Do it", ...model.flags]);
    expect(git("show", `${branch}:a.txt`)).toBe("A\0");
    expect((await json(["mode"])).mode).toBe("managed");
  });
});

test("without PostgreSQL, a worker and a remote are refused, and a dead URL's password is not shown", async () => {
  const { muster, root } = makeMuster();
  for (const args of [["worker"], ["run", "Do it", "--model", "ollama/m", "--remote", root]]) {
    expect(await muster(args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("MUSTER_DATABASE_URL"),
    });
  }
  const env = { MUSTER_DATABASE_URL: `postgres://me:SECRET@localhost/store?host=${root}` };
  const { code, stderr } = await muster(["status"], { env });
  expect([code, stderr.includes("cannot be used"), stderr.includes("SECRET")]).toEqual([
    1,
    true,
    false,
  ]);
});
