// What each of the four programs must do as a worker and as a reviewer, with the sandbox on.
import { expect, test } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import {
  makeAgent,
  type Reply,
  type Request,
  recordBodies,
  type Script,
  verdictCommand,
} from "./harness.ts";
import { type AgentName, RECIPES } from "./recipes.ts";

/** Codex runs commands read-only. Its model is told to ask in this way for anything more. */
const ESCALATED = { sandbox_permissions: "require_escalated", justification: "It writes." };

const made = ({ calls }: Request, text: string) => calls.some((call) => call.includes(text));

export async function makeWorker(agent: AgentName, script: Script) {
  const worker = await makeAgent(agent, script);
  const run = (...flags) => ["run", "Greet", "--agent", agent, "--sandbox", "on", ...flags];
  const nothingIsLeft = () =>
    worker
      .until("no process is left", () => worker.running().length === 0)
      .catch(() => expect(worker.running()).toEqual([]));
  return { ...worker, run, nothingIsLeft };
}

export function workerCases(agent: AgentName) {
  const shell = (command: string): Reply => ({ command, more: agent === "codex" ? ESCALATED : {} });

  /** The first command that the conversation does not hold yet, if there is one. */
  function nextOf(request: Request, ...commands: string[]): Reply | undefined {
    const command = commands.find((one) => !made(request, JSON.stringify(one)));
    return command === undefined ? undefined : shell(command);
  }

  test("it hears of each skill once, from Muster or by itself", async () => {
    const { commit, env, json, run } = await makeWorker(agent, () => ({ text: "Done." }));
    const bodies = recordBodies();
    const skill = (folder, name) => ({
      [`${folder}/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: WHEN-${name}\n---\nGo.`,
    });
    commit({ ...skill(".claude", "a"), ...skill(".agents", "b"), ...skill(".muster", "c") });
    writeFiles(env.HOME, {
      ...skill(".claude", "d"),
      ...skill(".agents", "e"),
      ...skill(".codex", "f"),
    });

    await json(run("--no-review"));

    const told = bodies.map((body) => (body.match(/(?<=WHEN-)[a-f]/g) ?? []).sort().join(""));
    expect(told).toContain("abcdef");
  });

  test("a held command waits for a person, and a failed check goes back to be fixed", async () => {
    const worker = await makeWorker(agent, (request) => {
      const { name, args } = RECIPES[agent].write("greeting.txt", "helo");
      if (!made(request, "helo")) return { tool: name, args };
      if (!made(request, "held.txt") || request.news.includes("They allow it")) {
        return shell("echo once | tee -a held.txt");
      }
      if (!request.heard.includes("misspelt-helo")) return { text: "Wrote it." };
      return nextOf(request, "echo hello > greeting.txt") ?? { text: "Fixed the spelling." };
    });
    const { json, git, muster, run } = worker;
    const check = "grep -x hello greeting.txt || ! echo misspelt-$(cat greeting.txt)";

    const { decisions } = await json(run("--no-review", "--check", check, "--hold", "tee *"), 4);
    expect(decisions).toMatchObject([
      { kind: "permission", text: expect.stringContaining("tee -a held.txt") },
    ]);
    await worker.nothingIsLeft();
    await json(["answer", decisions[0].id, "allow"]);
    const done = await json(["wait"]);

    expect(done.report).toBe("Fixed the spelling.");
    expect(done.tasks[0].receipt.checks).toMatchObject([{ command: check, exit: 0 }]);
    expect(git("diff", "--name-only", "main", done.branch)).toBe("greeting.txt\nheld.txt");
    expect(git("show", `${done.branch}:greeting.txt`)).toBe("hello");
    expect(git("show", `${done.branch}:held.txt`)).toBe("once");
    expect(git("status", "--porcelain")).toBe("");
    expect(done.usage.output).toBeGreaterThan(0);
    expect((await muster(["log"])).stdout).toContain("echo hello > greeting.txt");
    await worker.nothingIsLeft();
  });

  test("a command that is refused does not run, and the agent is told and goes on", async () => {
    const { json, git, run, nothingIsLeft } = await makeWorker(agent, (request) =>
      request.heard.includes("Muster refused")
        ? (nextOf(request, "echo hello > greeting.txt") ?? { text: "Did without it." })
        : (nextOf(request, "touch held.txt") ?? { text: "Gave up." }),
    );

    const done = await json(run("--no-review", "--unattended", "--hold", "touch *"));

    expect(done.report).toBe("Did without it.");
    expect(git("diff", "--name-only", "main", done.branch)).toBe("greeting.txt");
    await nothingIsLeft();
  });

  test("a kill in a command leaves no process, and the resume does not run it again", async () => {
    // An agent saves its conversation a moment after each call starts.
    const slow = "echo slow >> words.txt; sleep 1; sleep 600";
    const { start, json, git, requests, running, until, run, nothingIsLeft } = await makeWorker(
      agent,
      // Codex drops a call that was cut off from its history.
      (request) =>
        request.heard.includes("Your turn was interrupted")
          ? (nextOf(request, "echo last >> words.txt") ?? { text: "Wrote it." })
          : (nextOf(request, "echo first >> words.txt") ?? shell(slow)),
    );

    const first = start(run("--no-review"));
    await until("the command runs", () => running().includes("sleep 600"));
    await first.kill("SIGKILL");
    await nothingIsLeft();
    expect(await json(["status"])).toMatchObject({ runs: [{ status: "interrupted" }] });
    const before = requests.length;
    const done = await json(["resume"]);

    expect(made(requests[before], "echo first"), "its own conversation was loaded").toBe(true);
    expect(git("show", `${done.branch}:words.txt`)).toBe("first\nslow\nlast");
    await nothingIsLeft();
  });

  test("a stop ends the command under way, and a message sets the agent going again", async () => {
    const { json, git, running, until, run, nothingIsLeft } = await makeWorker(agent, (request) =>
      request.heard.includes("Say hello instead")
        ? (nextOf(request, "echo hello > greeting.txt") ?? { text: "Wrote it." })
        : shell("touch begun.txt; sleep 600"),
    );

    await json(run("--no-review", "--detach"));
    await until("the command runs", () => running().includes("sleep 600"));
    expect(await json(["stop"])).toMatchObject({ status: "stopped" });
    await nothingIsLeft();
    await json(["send", "root", "Say hello instead"]);
    const done = await json(["wait"]);

    expect(git("diff", "--name-only", "main", done.branch)).toBe("begun.txt\ngreeting.txt");
    await nothingIsLeft();
  });

  test("as the reviewer it reads the work, and gives its verdict with muster task", async () => {
    const verdict = (request) =>
      `${verdictCommand(request)} --result holds --reason "It says $SAID."`;
    const { json, muster, run, nothingIsLeft } = await makeWorker(agent, (request) =>
      request.who === "review:root"
        ? (nextOf(request, `read SAID < greeting.txt; ${verdict(request)}`) ?? {
            text: "Reviewed.",
          })
        : (nextOf(request, "echo hello > greeting.txt") ?? { text: "Wrote it." }),
    );

    const done = await json(run("--review-agent", agent));

    expect(done.tasks[0].receipt.verdict).toBe("holds");
    expect((await muster(["log"])).stdout).toContain("It says hello.");
    await nothingIsLeft();
  });

  test("a provider's error ends the attempt as an error", async () => {
    const message = "The script refuses this request.";
    const { json, run, nothingIsLeft } = await makeWorker(agent, () => ({ status: 400, message }));

    const failed = await json(run("--no-review"), 1);

    expect(failed).toMatchObject({ status: "failed", branch: null, tasks: [{ outcome: "error" }] });
    expect(failed.report).toContain(message);
    await nothingIsLeft();
  });
}
