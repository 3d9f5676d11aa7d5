import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isRunning, makeLibrary, slowOnce } from "../../support/library.ts";
import { fail, say, write } from "../../support/model-server.ts";
import { needs } from "../../support/needs.ts";
import { refusal, STATE, shellIn } from "../finished-run.ts";

const settings = { check: ["! grep -q BROKEN hello.txt"], review: false };
const FIRST = [write("hello.txt", "hello\n"), say("Add a greeting file\n\nIt says hello.")];

async function doneRun(scripts = {}, more = {}) {
  const files = { "README.md": "A project.\n", "notes.txt": "one\n", ".gitignore": "tools/\n" };
  const library = await makeLibrary({ root: FIRST, ...scripts }, files);
  await library.run({ ...settings, ...more });
  const sh = shellIn(library);
  const hook = (name, script, folder = ".git/hooks") => {
    library.write({ [`${folder}/${name}`]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(library.top, folder, name), 0o755);
  };
  const squash = (message = "Greet") => library.muster.land({ squash: true, message });
  return { ...library, sh, hook, squash, state: () => sh(STATE) };
}

test("a squash is one commit through the person's hooks, and leaves their edits theirs", async () => {
  const { sh, git, hook, squash, write, read, root } = await doneRun();
  const head = git("rev-parse", "HEAD");
  git("config", "core.hooksPath", "tools/hooks");
  write({ "tools/lint": 'git diff --cached --name-only > "$HOME/staged"' });
  hook("pre-commit", "sh tools/lint; git add -A", "tools/hooks");
  hook("prepare-commit-msg", 'echo "On: $(git branch --show-current)" >> "$1"', "tools/hooks");
  hook("post-commit", 'git rev-parse HEAD > "$HOME/after"', "tools/hooks");
  sh("echo two >> notes.txt; git add notes.txt; echo more >> README.md; echo new > new.txt");
  const status = git("status", "--porcelain");

  const { commit, message } = await squash();
  expect(message).toBe("Greet\n\nOn: main");
  expect(git("log", "-1", "--format=%H %P %an %cn")).toBe(`${commit} ${head} Test Test`);
  expect(git("diff", "--name-only", head, commit)).toBe("hello.txt");
  expect(git("status", "--porcelain")).toBe(status);
  expect([read(`${root}/home/staged`), read(`${root}/home/after`)]).toEqual([
    "hello.txt\n",
    `${commit}\n`,
  ]);
});

test("a hook that refuses, or breaks the checks, leaves the checkout as it was", async () => {
  const { hook, squash, state, read, git } = await doneRun();
  const before = state();
  hook("pre-commit", "echo x | tee hello.txt notes.txt; echo NOT-TODAY; exit 1");
  await expect(squash()).rejects.toMatchObject(refusal("NOT-TODAY"));
  hook("pre-commit", "echo BROKEN > hello.txt; git add hello.txt");
  await expect(squash()).rejects.toMatchObject(refusal("fails the checks as your hooks left it"));
  expect(state()).toBe(before);

  hook("pre-commit", "echo Hello > hello.txt; git add hello.txt");
  expect(await squash()).toMatchObject({ rechecked: true });
  expect([read("hello.txt"), git("status", "--porcelain")]).toEqual(["Hello\n", ""]);
  expect(await squash()).toMatchObject({ commit: null });
});

test("a squash does not wait for what a hook leaves in the background", async () => {
  const { hook, squash, read, root } = await doneRun();
  for (const name of ["pre-commit", "post-commit"])
    hook(name, 'sleep 20 & echo $! >> "$HOME/pids"');

  await squash();

  const running = read(`${root}/home/pids`).trim().split("\n").map(Number).filter(isRunning);
  onTestFinished(() => {
    for (const pid of running) process.kill(pid);
  });
  expect(running).toHaveLength(2);
});

test("in a linked worktree, the hooks see that worktree's branch", async () => {
  const { git, hook, root, open, settings: model } = await doneRun();
  git("worktree", "add", "-q", "-b", "side", join(root, "side"));
  hook("commit-msg", 'git branch --show-current > "$1"');
  const muster = await open({ cwd: join(root, "side") });
  await muster.wait(await muster.start({ ask: "Greet", settings: { ...model, ...settings } }));
  await muster.land({ squash: true, message: "Greet" });
  expect(git("log", "--format=%s", "side")).toBe("side\nAdd files");
  expect(await muster.land({ squash: true, message: "Greet" })).toMatchObject({ commit: null });
});

test("after a squash, a landing takes only what a follow-up has added", async () => {
  const again = [...FIRST, write("hello.txt", "hello again\n"), say("Done.")];
  const { squash, send, muster, git, read } = await doneRun({ root: again });
  await squash();
  git("commit", "--amend", "--no-edit", "--date=2001-01-01T00:00");
  expect(await muster.land()).toMatchObject({ commit: null });
  await send("Say it again");
  await squash("Greet again");
  expect(git("log", "--format=%s")).toBe("Greet again\nGreet\nAdd files");
  expect(read("hello.txt")).toBe("hello again\n");
});

test("with no message, the run's model writes one from the log and the diff, at the run's cost", async () => {
  const scripts = { unknown: [say("```\nfeat: greet people\n```")] };
  const { muster, git, model } = await doneRun(scripts);
  const before = (await muster.status()).usage.output;
  expect(await muster.land({ squash: true })).toMatchObject({ message: "feat: greet people" });
  expect(git("log", "-1", "--format=%s")).toBe("feat: greet people");
  expect(model.requests.at(-1).brief).toMatch(/Add files.*\+hello/s);
  expect((await muster.status()).usage.output).toBeGreaterThan(before);
});

test("where the model cannot be had, the message is the report in the style of the log", async () => {
  const { muster, commit } = await doneRun({ unknown: [fail(401)] });
  commit({ a: "" }, "fix: mend a");
  commit({ b: "" }, "docs: explain b");
  const { message, notices } = await muster.land({ squash: true });
  expect([message, notices[0]]).toEqual([
    "feat: add a greeting file",
    expect.stringContaining("from the reports"),
  ]);
});

test("a run that is told to land as a squash does so when it is done", async () => {
  const { git } = await doneRun({ unknown: [say("Greet")] }, { land: true, squash: true });
  expect(git("log", "--format=%s")).toBe("Greet\nAdd files");
});

test("a stop ends a hook that is running, and nothing lands", async () => {
  const library = await makeLibrary({ root: FIRST, unknown: [say("Greet")] });
  const slow = slowOnce(library.root);
  library.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${slow.command}\n` });
  chmodSync(join(library.top, ".git/hooks/pre-commit"), 0o755);
  await library.start({ ...settings, land: true, squash: true });
  await slow.started();

  await library.muster.stop();

  await slow.ended();
  expect(library.git("log", "--format=%s")).toBe("Add files");
});

needs("ssh-keygen").test("a squash is signed with the person's key, or else refused", async () => {
  const { sh, git, squash, top } = await doneRun();
  sh("git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey ~/key");
  await expect(squash()).rejects.toMatchObject(refusal("could not sign"));
  expect(existsSync(join(top, "hello.txt"))).toBe(false);
  sh(`ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "test@example.com $(cat ~/key.pub)" > ~/allowed
    git config gpg.ssh.allowedSignersFile ~/allowed`);
  await squash();
  expect(git("log", "-1", "--format=%G?")).toBe("G");
});
