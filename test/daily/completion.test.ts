import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call, startModel } from "../support/model-server.ts";
import { builtCli, makeMuster, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";

const TITLE = "Fix $(touch ran) `touch ran`: it's \x1b[2J odd";

async function waitingRun() {
  const model = await startModel({ root: [call("ask", { question: "Which?" })] });
  const made = makeMuster();
  const { run, decisions } = await made.json(["run", TITLE, ...model.flags], 4);
  return { ...made, run, decision: decisions[0].id };
}

async function offers({ muster }, line: string) {
  const { stdout } = await muster(["complete", ...line.split(" ")]);
  return stdout.match(/^[^\t\n]+/gm) ?? [];
}

test("commands, flags and their choices are offered, and nothing is made where Muster is unused", async () => {
  const made = makeMuster();
  const expected = {
    di: ["diff", "discard"],
    sup: [],
    "run --max-f": ["--max-fixes"],
    "run --sandbox o": ["on", "off"],
    "run --sandbox=a": ["--sandbox=auto"],
    "run --plan ": [":files"],
    "hooks install ": ["claude", "codex"],
    "send --effort low ": [],
  };
  for (const [line, words] of Object.entries(expected))
    expect(await offers(made, line), line).toEqual(words);
  expect(existsSync(made.env.MUSTER_HOME)).toBe(false);
});

test("the ids of this checkout's runs, tasks and decisions are offered, until they are discarded", async () => {
  const made = await waitingRun();
  const { run, decision, muster } = made;
  expect(await offers(made, "land ")).toEqual([run]);
  expect(await offers(made, "send --effort low ")).toEqual(["root", run]);
  expect(await offers(made, `log ${run}/`)).toEqual([`${run}/root`]);
  expect(await offers(made, "answer ")).toEqual([decision]);
  expect((await muster(["complete", "land", ""])).stdout).not.toContain("\x1b");
  await muster(["discard"]);
  expect(await offers(made, "land ")).toEqual([]);
});

const SHELLS = {
  bash: ["bash --norc", 'eval "$(muster completion bash)"'],
  zsh: ["zsh -f", 'autoload compinit; compinit -uD; eval "$(muster completion zsh)"'],
  fish: ["fish -N", "muster completion fish | source"],
};

for (const [name, [program, load]] of Object.entries(SHELLS)) {
  needs("tmux", "zsh", "fish").test(
    `Tab completes in ${name}, where a title stays text`,
    async () => {
      const { root, top, env, run } = await waitingRun();
      const script = `#!/bin/sh\nexec "${process.execPath}" "${builtCli()}" "$@"\n`;
      writeFileSync(join(root, "muster"), script, { mode: 0o755 });
      const tmux = (...args: string[]) =>
        execFileSync("tmux", ["-S", join(root, "tmux"), ...args], {
          cwd: top,
          env: { ...env, PATH: `${root}:${env.PATH}` },
          encoding: "utf8",
        });
      const shows = (text: string) =>
        until(`${name} shows ${text}`, () => tmux("capture-pane", "-p").includes(text));
      tmux("new-session", "-d", "-x", "160", program);
      onTestFinished(() => void tmux("kill-server"));
      tmux("send-keys", `${load}; echo load''ed`, "Enter");
      await shows("loaded");
      for (const [typed, completed] of [
        ["disc", "discard"],
        ["land ", `land ${run}`],
        [`send ${run}/`, `send ${run}/root`],
        ["run --sandbox=a", "run --sandbox=auto"],
        ["run --plan READ", "run --plan README.md"],
      ]) {
        tmux("send-keys", "C-u", `muster ${typed}`, "Tab");
        await shows(`muster ${completed}`);
      }
      tmux("send-keys", "C-u", "muster log ", "Tab", "Tab");
      // Where the run's id begins as `root` does, bash spends its first Tab on that letter.
      if (name === "bash") tmux("send-keys", "Tab");
      await shows(name === "bash" ? "root" : "Fix $(touch ran) `touch ran`: it's");
      expect(existsSync(join(top, "ran"))).toBe(false);
    },
  );
}
