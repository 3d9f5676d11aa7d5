import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { describe, expect, test, vi } from "vitest";
import { ELSE, scriptedAgent } from "../acp/agent.ts";
import { bash, call, hang, inTurn, say, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { usePostgres } from "../support/postgres.ts";
import { makeFleet, makeFleetInProcess } from "./setup.ts";

// `npm run long` allows hours, and a test that hangs should say so sooner.
vi.setConfig({ testTimeout: 180_000 });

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

  test("a follower is told before the branch is fetched, since ssh may then want the keyboard", async () => {
    const { worker, start, muster, git } = await makeFleetInProcess(newDatabase(), {
      root: [write("a.txt", "A")],
    });
    const { run, onFleet } = await start();
    const branchesAtFetch = [];
    const onFetch = () => branchesAtFetch.push(git("branch", "--list", "muster/*"));
    const [{ branch }] = await Promise.all([muster.wait({ run }, { onFetch }), worker("first")]);
    expect({ onFleet, branchesAtFetch }).toEqual({ onFleet: true, branchesAtFetch: [""] });
    expect(git("show", `${branch}:a.txt`)).toBe("A");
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

  test("a discard reaches the worker, brings the work here, and clears the remote", async () => {
    const { worker, detach, json, muster, model, git, remote } = await makeFleet(newDatabase(), {
      root: [write("a.txt", "A"), hang],
    });
    await worker("first");
    await detach();
    await until("the second request", () => model.of("root").length === 2);
    expect((await muster(["path"])).stderr).toContain("on other machines");
    const { commit } = await json(["discard"]);
    expect([git("show", `${commit}:a.txt`), git("ls-remote", remote)]).toEqual(["A", ""]);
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

  describe("while the remote cannot be reached", () => {
    const isTrying = (muster) =>
      until("the status says why the run does not move", async () =>
        (await muster.status()).tasks[0].activity?.match(
          /^waiting for another try.*git \w+ failed/,
        ),
      );
    /** The remote goes away just as the agent's first step is about to be pushed. */
    const losingAtFirstStep = async () => {
      let restore: () => void;
      const fleet = await makeFleetInProcess(newDatabase(), {
        root: [
          () => {
            restore = fleet.loseRemote();
            return bash("echo once >> a.txt; echo RESULT");
          },
        ],
      });
      const worker = await fleet.worker("first");
      const { run } = await fleet.start();
      await isTrying(fleet.muster);
      return { ...fleet, run, home: worker.home, restore };
    };

    test("a step keeps its result, and the run goes on when the remote is back", async () => {
      const { muster, model, git, notices, restore } = await losingAtFirstStep();
      expect(model.of("root")).toHaveLength(1);
      restore();
      const { branch } = await muster.wait();
      expect(git("show", `${branch}:a.txt`)).toBe("once");
      expect(model.of("root")[1].news).toContain("RESULT");
      expect(model.of("root")[1].news).not.toContain("Outcome unknown");
      expect(await notices()).toEqual([expect.stringContaining("cannot push this task's files")]);
    });

    test("a stop returns and says where the files are, gc spares them, and a resume has them", async () => {
      const { muster, on, git, run, home, restore } = await losingAtFirstStep();
      const workspace = join(home, "runs", run, "work/root");
      const { status, report } = await muster.stop();
      expect([status, report]).toEqual(["stopped", expect.stringContaining(workspace)]);
      await (await on("first")).gc({ olderThan: "0s" });
      expect(readFileSync(join(workspace, "a.txt"), "utf8")).toBe("once\n");
      restore();
      const { branch } = await muster.wait(await muster.resume());
      expect(git("show", `${branch}:a.txt`)).toBe("once");
    });

    test("for a moment as the work is put on its branch, the run still ends done", async () => {
      const { muster, worker, start, remote, git } = await makeFleetInProcess(newDatabase(), {
        root: [write("a.txt", "A")],
      });
      const hangUpTwice = `#!/bin/sh
        grep -q /branch || exit 0; echo >> tries; [ $(wc -l < tries) -gt 2 ] || kill -9 $PPID`;
      writeFileSync(join(remote, "hooks/pre-receive"), hangUpTwice, { mode: 0o755 });
      await worker("first");
      const { branch } = await muster.wait(await start());
      expect(git("show", `${branch}:a.txt`)).toBe("A");
      expect(readFileSync(join(remote, "tries"), "utf8")).toBe("\n\n\n");
    });

    test("a run that could not even begin can be stopped", async () => {
      const { muster, worker, start, loseRemote } = await makeFleetInProcess(newDatabase());
      await start();
      loseRemote();
      await worker("first");
      await isTrying(muster);
      expect((await muster.stop()).status).toBe("stopped");
    });

    test("a stop does not wait for one that hangs", async () => {
      const { muster, worker, start, remote, model } = await makeFleetInProcess(newDatabase(), {
        root: [
          () => {
            // Whoever opens a pipe that nobody writes to waits for ever.
            rmSync(join(remote, "config"));
            execFileSync("mkfifo", [join(remote, "config")]);
            return write("a.txt", "A");
          },
        ],
      });
      const { home } = await worker("first");
      const { run } = await start();
      const file = join(home, "runs", run, "work/root/a.txt");
      await until("the file is written", () => existsSync(file));
      const stopped = await muster.stop();
      expect([stopped.status, model.requests.length]).toEqual(["stopped", 1]);
      expect(stopped.tasks[0].result).toContain("The files stay on that machine");
      expect(readFileSync(file, "utf8")).toBe("A");
    });

    test("by one worker, another takes the task that it could not begin", async () => {
      const { muster, worker, start, notices, remote } = await makeFleetInProcess(newDatabase());
      const more = {
        GIT_CONFIG_COUNT: "1",
        GIT_CONFIG_KEY_0: `url.${remote}-missing.insteadOf`,
        GIT_CONFIG_VALUE_0: remote,
      };
      const cutOff = await worker("cut-off", { more });
      await start();
      await until("it has tried twice", () => cutOff.news.filter((it) => /failed/.test(it))[1]);
      await worker("second");
      expect((await muster.wait()).status).toBe("done");
      expect(await notices()).toEqual([expect.stringContaining(`${cutOff.home} cannot go on`)]);
    });

    test("a finished branch arrives later, and gc still frees the disk", async () => {
      const { muster, on, worker, start, notices, git, loseRemote } = await makeFleetInProcess(
        newDatabase(),
        { root: [write("a.txt", "A")] },
      );
      await worker("first");
      const { run } = await start();
      await (await on("elsewhere")).wait({ run });
      const restore = loseRemote();
      await expect(muster.status()).rejects.toThrow("is done, but its branch cannot be fetched");
      await muster.gc({ olderThan: "0s" });
      expect(await notices()).toEqual([expect.stringContaining("Its refs stay on the remote")]);
      restore();
      expect(git("show", `${(await muster.status()).branch}:a.txt`)).toBe("A");
    });
  });

  test("a machine exits when a newer Muster has upgraded the store", async () => {
    const url = newDatabase();
    const { worker, detach, model } = await makeFleet(url, { root: [hang] });
    const first = await worker("first");
    await detach();
    await until("the first request", () => model.requests[0]);
    const client = new pg.Client(url);
    await client.connect();
    await client
      .query("update counters set value = value + 1 where name = 'format'")
      .finally(() => client.end());
    expect(await first.done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Upgrade\s+Muster/),
    });
  });

  test("an outside agent's files go with its task, and gc removes the workspace that it left", async () => {
    const { worker, detach, json, git } = await makeFleet(newDatabase(), {});
    const agent = scriptedAgent([
      ["That one", { run: "cp a.txt b.txt" }, { say: "Done" }],
      [ELSE, { run: "echo A > a.txt; muster task ask --question Which" }, { say: "Asked" }],
    ]);
    const first = await worker("first");
    const { run } = await detach(...agent.flags);
    const [decision] = (await json(["wait"], 4)).decisions;
    await first.kill("SIGTERM");
    await worker("second");
    await json(["answer", decision.id, "That one"]);
    expect(git("show", `${(await json(["wait"])).branch}:b.txt`)).toBe("A");

    const left = join(first.home, "runs", run, "work/root");
    writeFileSync(join(left, "a.txt"), "Out of date");
    await json(["gc", "--older-than", "0s"], 0, { env: { MUSTER_HOME: first.home } });
    expect(existsSync(left)).toBe(false);
  });

  test("a message sent while the branch is being pushed does not take the branch back", async () => {
    const { muster, worker, start, git, root, remote } = await makeFleetInProcess(newDatabase(), {
      root: [write("a", "A"), say("Done."), write("b", "B"), say("Done."), write("c", "C")],
    });
    await worker("first");
    await muster.wait(await start());
    const [held, go] = [join(root, "held"), join(root, "go")];
    const hook = `#!/bin/sh
grep -q /branch || exit 0
touch ${held}
until [ -e ${go} ] || [ ! -e ${held} ]; do sleep 0.05; done`;
    writeFileSync(join(remote, "hooks/pre-receive"), hook, { mode: 0o755 });
    await muster.send({ task: "root", text: "Add b" });
    await until("the branch is being pushed", () => existsSync(held));
    const sending = muster.send({ task: "root", text: "Add c" });
    // The outcome is the same however far the message has got by then.
    await sleep(300);
    writeFileSync(go, "");
    const { branch } = await muster.wait(await sending);
    expect(git("ls-tree", "--name-only", branch)).toBe("README.md\na\nb\nc");
  });

  test("--land acts once, however many look at the finished run", async () => {
    const { muster, on, worker, start, git, root, commit, notices } = await makeFleetInProcess(
      newDatabase(),
      { root: [write("a.txt", "A")] },
    );
    const log = join(root, "checks");
    const { run } = await start({ land: true, check: [`test ! -e mine || echo ran >> ${log}`] });
    commit({ mine: "Mine" });
    await worker("first");
    await (await on("elsewhere")).wait({ run });
    await Promise.all([muster.status(), (await on("origin")).status()]);
    expect((await muster.status()).landedOn).toBe("main");
    expect(git("ls-files")).toBe("README.md\na.txt\nmine");
    expect(readFileSync(log, "utf8")).toBe("ran\n");
    expect(await notices()).toEqual([
      expect.stringContaining("No machine is serving this store yet"),
    ]);
  });

  test("after gc, only the machine that started a run can reopen it", async () => {
    const { muster, on, worker, start, git } = await makeFleetInProcess(newDatabase(), {
      root: [write("a", "A"), say("Done."), write("b", "B")],
    });
    const first = await worker("first");
    const { run } = await muster.wait(await start());
    await first.end();
    await muster.gc({ olderThan: "0s" });
    const message = { task: `${run}/root`, text: "Add b" };
    await expect((await on("elsewhere")).send(message)).rejects.toThrow("took this run's work off");
    await worker("second");
    const { branch } = await muster.wait(await muster.send(message));
    expect(git("ls-tree", "--name-only", branch)).toBe("README.md\na\nb");
  });

  test("a stop does not wait for a free job on the worker", async () => {
    const { muster, worker, start, model } = await makeFleetInProcess(newDatabase(), {
      root: [inTurn(call("ask", { question: "Which?" }), hang)],
    });
    await worker("first", { slots: 1 });
    const { run } = await muster.wait(await start());
    await start();
    await until("the other run has the job", () => model.of("root").length === 2);
    expect((await muster.stop({ target: run })).status).toBe("stopped");
  });

  test("--serial-checks is refused, since machines do not wait for each other", async () => {
    const { start } = await makeFleetInProcess(newDatabase());
    await expect(start({ serial_checks: true })).rejects.toThrow("cannot be kept across machines");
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
