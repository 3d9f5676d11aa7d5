import { join } from "node:path";
import { expect, test } from "vitest";
import { gitShim } from "../../src/shell/git-shim.ts";
import { resolveBase, resolveChange } from "../../src/workspace/checkout.ts";
import { makeCheckout, writeFiles } from "../support/checkout.ts";
import { openRun } from "./open-run.ts";

test("a copy has the checkout's branch, tags, other branches and upstream", async () => {
  const checkout = makeCheckout();
  const { git, commit } = checkout;
  git("tag", "-am", "One", "v1.2.3");
  git("remote", "add", "origin", "https://example.com/a.git");
  git("update-ref", "refs/remotes/origin/main", "HEAD");
  git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main");
  git("switch", "-qc", "feature/é", "--track", "origin/main");
  commit({ later: "" });
  const questions = `git describe; git status -sb; git for-each-ref; git symbolic-ref refs/remotes/origin/HEAD`;
  const answers = git("-c", `alias.ask=!${questions}`, "ask");
  checkout.write({ ".git/refs/heads/lost": `${"1".repeat(40)}\n` });
  const { sh } = await openRun(checkout);
  expect(await sh(questions)).toBe(answers);
  await sh("git fsck --full; git branch -D main; git tag -d v1.2.3");
  expect(git("describe", "main")).toBe("v1.2.3");
});

test("a copy's branch is the one that the run started from, and none where there is none", async () => {
  const checkout = makeCheckout();
  const { git, top, env } = checkout;
  git("branch", "spike");
  git("tag", "v1");
  const branchFrom = async (from) => (await resolveBase(top, from, env)).branch;
  const names = await Promise.all(["HEAD", "working-tree", "spike", "v1"].map(branchFrom));
  expect(names).toEqual(["main", "main", "spike", null]);
  expect((await resolveChange(top, { ref: "spike" }, env)).branch).toBe("spike");
  git("switch", "--detach");
  expect(await branchFrom("HEAD")).toBe(null);
  const ask = "git rev-parse --abbrev-ref HEAD";
  expect(await (await openRun(checkout)).sh(ask)).toBe("HEAD");
  expect(await (await openRun(checkout, "other", { branch: "spike" })).sh(ask)).toBe("spike");
});

test("a copy's remotes have their names and no credentials, and cannot be pushed to", async () => {
  const checkout = makeCheckout();
  const { git, root } = checkout;
  git("init", "--bare", "../near.git");
  const urls = {
    'a."b': "https://me:SECRET@example.com/a.git?token=SECRET",
    near: "../near.git",
    scp: "git@example.com:a.git",
    ssh: "ssh://git:SECRET@example.com/a.git",
    token: "https://SECRET@example.com/a.git",
  };
  for (const [name, url] of Object.entries(urls)) git("config", `remote.${name}.url`, url);
  git("config", "http.extraHeader", "Authorization: SECRET");
  const { sh } = await openRun(checkout);
  expect((await sh("git remote -v | grep fetch | cut -d' ' -f1")).split("\n")).toEqual([
    'a."b\thttps://example.com/a.git',
    `near\t${join(root, "near.git")}`,
    "scp\tgit@example.com:a.git",
    "ssh\tssh://git@example.com/a.git",
    "token\thttps://example.com/a.git",
  ]);
  expect(await sh("cat .git/config")).not.toContain("SECRET");
  await expect(sh("git push near main")).rejects.toThrow("no-push-from-a-workspace");
});

test("git diff $MUSTER_BASE shows new files but not setup's, and leaves the index alone", async () => {
  const { sh, root, env, base, setUp } = await openRun(makeCheckout({ a: "1", gone: "1" }));
  await setUp("mkdir node_modules; touch node_modules/x");
  writeFiles(root, { "bin/git": gitShim(env.PATH) });
  const asAgent = `chmod +x ${root}/bin/git; export PATH=${root}/bin:$PATH MUSTER_BASE=${base}`;
  const shown = await sh(`${asAgent}; echo 2 > a; rm gone; mkdir d; echo 1 > d/new; cd d
    git --no-pager diff --name-status $MUSTER_BASE; git diff --cached --name-only $MUSTER_BASE
    git -C .. diff --quiet $MUSTER_BASE -- d || echo differs; git stash -q; git status -s`);
  expect(shown).toBe("M\ta\nA\td/new\nD\tgone\ndiffers\n?? ./");
});

// macOS refuses such names.
const testOnLinux = test.runIf(process.platform === "linux");

testOnLinux(
  "names that are not UTF-8 stay apart in snapshots, setup, merges and mixed trees",
  async () => {
    const { sh, setUp, changed, copy, repository, base } = await openRun();
    await setUp(String.raw`mkdir $'made\xe9'; echo 1 > $'made\xe9/\xff'`);
    const withTexts = async (text) => {
      await copy.resetFiles(base);
      await sh(String.raw`echo ${text} > $'caf\xe9'; echo same | tee $'caf\xe8' > 'caf\351'`);
      return copy.snapshot();
    };
    const sides = [await withTexts("one"), await withTexts("two")];
    const name = String.raw`caf\351`;
    expect(await changed()).toEqual([
      String.raw`added caf\134351`,
      String.raw`added caf\350`,
      `added ${name}`,
    ]);
    const { tree, conflicts } = await repository.merge(base, ...sides, ["a", "b"]);
    expect(conflicts).toEqual([name]);
    expect(await repository.filesWithMarkers(tree, conflicts, ["a", "b"])).toEqual([name]);
    const mixed = await repository.withFilesFrom(tree, sides[0], [name]);
    expect(mixed).toBe(sides[0]);
    expect(await repository.readFiles(mixed, [name], 100)).toEqual(new Map([[name, "one\n"]]));
    await sh(String.raw`echo 2 > $'made\xe9/\xff'`);
    expect(await changed()).toContain(String.raw`added made\351/\377`);
  },
);
