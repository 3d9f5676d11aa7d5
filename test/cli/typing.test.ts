import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { call, hang, say, write } from "../support/model-server.ts";
import { builtCli, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { held, runInTerminal } from "../support/run-in-terminal.ts";

const { test } = needs("tmux");

const HINT = /^> Type a message/m;
const SHOW_MODES = "stty -a | grep -ow -e '-\\?icanon' -e '-\\?echo' | xargs echo modes";

/** It prints as installers do, and ends once the file `go` is in the home folder. */
const SLOW_CHECK = {
  "check.sh": `printf '\\033[32mstarting\\033[0m\\n\\033[2J10%%\\r90%%\\n'
until [ -e "$HOME/go" ]; do sleep 0.1; done`,
};

test("a paste is one message, which waits and is then read, with or without the terminal's marks", async () => {
  const { step, release } = held(write("a.txt", "A"));
  const { tmux, keys, sees, model, muster } = await runInTerminal({ root: [step] });
  await sees(/thinking/);
  tmux("set-buffer", "Use tabs:\n\tlike this\n");
  tmux("paste-buffer", "-p");
  await sees(/^> Use tabs:↵ like this↵/m);
  keys("Enter");
  await sees(/waiting for root to read: Use tabs:/);
  tmux("set-buffer", "one\ntwo");
  tmux("paste-buffer");
  await sees(/^> one↵two/m);
  keys("Enter");
  await sees(/waiting for root to read: one/);
  const [, run] = /Run (\w+)/.exec(tmux("capture-pane", "-p"));
  expect((await muster(["status", run])).stdout).toContain("waiting for root to read: one");
  release();
  await sees(/read your message: Use tabs:.*read your message: one.*exit 0/s);
  expect(model.of("root")[1].news).toMatch(/wins:\nUse tabs:\n\tlike this\n\n.*wins:\none\ntwo$/);
  expect((await muster(["log"])).stdout).toContain("read your message: one");
});

test("a decision leaves a begun message alone, and @ names a task", async () => {
  const { step, release } = held(call("ask", { question: "Which colour?" }));
  const tasks = [{ id: "a", title: "Do a", description: "Do a." }];
  const { keys, sees, model } = await runInTerminal({
    root: [call("delegate", { tasks })],
    a: [step],
  });
  await sees(/start it with @task/);
  keys("@b be", "Enter");
  await sees(/has no task "b".*^> @b be/ms);
  keys("C-u", "@a be");
  release();
  await sees(/Tab to answer d1\)> @a be/);
  keys(" brief", "Enter");
  await sees(/^d1> *$/m);
  keys("teal", "Enter");
  await sees(/exit 0/);
  expect(model.of("a")[1].news).toMatch(/question:\nteal.*wins:\nbe brief/s);
});

test("a message that the run's end overtakes is given back as a command", async () => {
  const { step, release } = held(say("Done."));
  const { keys, sees } = await runInTerminal({ root: [step] });
  await sees(HINT);
  keys("don't forget");
  await sees(/^> don't forget/m);
  release();
  await sees(/not sent.*^muster send \w+\/root 'don'\\''t forget'.*is done.*exit 0/ms);
});

test("Ctrl-Z and Ctrl-C leave the terminal sane, and what was typed outlives both", async () => {
  const { keys, sees } = await runInTerminal({ root: [hang] });
  await sees(HINT);
  keys("half", "C-z");
  await sees(/Stopped/);
  keys("fg", "Enter");
  await sees(/Stopped.*^> half/ms);
  keys(" more", "C-c");
  await sees(/root 'half more'.*was interrupted/s);
  keys(SHOW_MODES, "Enter");
  await sees(/^modes icanon echo/m);
});

test("Ctrl-C interrupts right after Escape too", async () => {
  const { keys, sees } = await runInTerminal({ root: [hang] });
  await sees(HINT);
  keys("Escape", "C-c");
  await sees(/was interrupted/);
});

test("a hook of the landing that asks on the terminal gets what is typed, and no message is made of it", async () => {
  const { step, release } = held(write("a.txt", "A"));
  const {
    keys,
    sees,
    write: put,
    root,
    top,
    read,
  } = await runInTerminal({ root: [step] }, "--land --squash");
  put({
    ".git/hooks/pre-commit": `#!/bin/sh\n: > ${root}/asked; head -n 1 < /dev/tty > ${root}/heard\n`,
  });
  chmodSync(join(top, ".git/hooks/pre-commit"), 0o755);
  await sees(HINT);
  release();
  await until("the hook asks", () => existsSync(join(root, "asked")));
  await sees(/^ *\n. root .*making the branch/m);
  keys("secret", "Enter");
  await sees(/exit 0/);
  expect(read("../heard")).toBe("secret\n");
});

test("checks show their last lines, in another process too, and a resize leaves nothing behind", async () => {
  const { tmux, keys, sees, screen, env, json } = await runInTerminal(
    { root: [write("a.txt", "A"), hang] },
    "--check 'sh check.sh' --detach && m resume",
    SLOW_CHECK,
  );
  await sees(/^▸ check on the base, \d+s: sh check\.sh *\n {2}starting *\n {2}90% *$/m);
  keys("word ".repeat(14));
  await sees(/word word/);
  for (const columns of [40, 120]) {
    tmux("resize-window", "-x", `${columns}`);
    keys(`at${columns}`);
    await sees(new RegExp(`at${columns}`));
    expect(screen().match(/^> |▸ check|· .* tokens/gm)).toHaveLength(3);
  }
  const { run } = (await json(["status"])).runs[0];
  expect((await json(["status", run])).tasks[0].underWay).toMatchObject([
    { kind: "check", tree: "base", command: "sh check.sh", lines: ["starting", "90%"] },
  ]);
  writeFileSync(join(env.HOME, "go"), "");
  await sees(/check passed on the base/);
});

test("verify, and a land that checks again, show the check as it runs", async () => {
  const { keys, sees, env, top, git } = await runInTerminal(
    { root: [write("a.txt", "A")] },
    `--check '[ ! -e moved ] || sh check.sh'`,
    SLOW_CHECK,
  );
  await sees(/exit 0/);
  writeFileSync(join(top, "moved"), "");
  keys(`node ${builtCli()} verify --sandbox off --check 'sh check.sh'`, "Enter");
  await sees(/^▸ check.*, \d+s: sh check\.sh *\n {2}starting/m);
  keys("C-c");
  git("add", "moved");
  git("commit", "-m", "Move");
  keys("m land", "Enter");
  await sees(/^▸ check on the merge, \d+s: .*\n {2}starting/m);
  writeFileSync(join(env.HOME, "go"), "");
  await sees(/check passed.*Landed run/s);
});
