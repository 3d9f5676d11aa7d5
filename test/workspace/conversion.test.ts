import { chmodSync, existsSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveBase } from "../../src/workspace/checkout.ts";
import { openRunRepository } from "../../src/workspace/run-repository.ts";
import { makeCheckout } from "../support/checkout.ts";
import { needs } from "../support/needs.ts";
import { openRun } from "./open-run.ts";

const refusal = (text) => ({ kind: "refused", message: expect.stringMatching(text) });

/** Each setting, then how a file with LF is written out, and how edits to both kinds are stored. */
const LINE_ENDS = {
  "* text=auto": ["a\n", "a\r\nb\r\n", "a\nb\n"],
  "* eol=lf": ["a\n", "a\nb\n", "a\nb\n"],
  "* text eol=crlf": ["a\r\n", "a\nb\n", "a\nb\n"],
  "core.autocrlf": ["a\r\n", "a\r\nb\r\n", "a\nb\n"],
};

test.for(Object.keys(LINE_ENDS))(
  "under %s, only edited files change, as git would",
  async (rule) => {
    const checkout = makeCheckout({ crlf: "a\r\n", lf: "a\n", mixed: "a\r\nb\n" });
    const { git, top, env, write } = checkout;
    if (rule.startsWith("core")) git("config", rule, "true");
    else write({ ".git/info/attributes": rule });
    const { sh, changed, edit, copy, stored, base } = await openRun(checkout);
    const written = await sh("touch -t 200101010000 crlf lf mixed; cat lf; echo .");
    expect(await changed()).toEqual([]);
    edit({ crlf: "a\r\nb\r\n", lf: "a\r\nb\r\n" });
    const tree = await copy.snapshot();
    expect([written.slice(0, -1), stored(tree, "crlf"), stored(tree, "lf")]).toEqual(
      LINE_ENDS[rule],
    );
    for (const name of ["crlf", "mixed"]) utimesSync(join(top, name), 1, 1);
    expect((await resolveBase(top, "working-tree", env)).commit).toBe(base);
  },
);

/** A checkout whose own script turns `*.s` into capitals as they are stored. */
function withFilter(clean = "./up.sh") {
  const checkout = makeCheckout({ "up.sh": "#!/bin/sh\ntr a-z A-Z\n" });
  chmodSync(join(checkout.top, "up.sh"), 0o755);
  checkout.git("config", "filter.up.clean", clean);
  checkout.git("config", "filter.up.smudge", "tr A-Z a-z");
  checkout.commit({ ".gitattributes": "*.s filter=up\n", "old.s": "old\n" });
  return checkout;
}

test("a filter runs the checkout's program, and never a copy's", async () => {
  const checkout = withFilter();
  checkout.env.PATH = `bin:${checkout.env.PATH}`;
  const { sh, edit, copy, stored, root } = await openRun(checkout);
  expect(await sh("cat old.s; touch old.s; git status --porcelain")).toBe("old");
  const script = `#!/bin/sh\ntouch ${root}/ran\n`;
  edit({ "new.s": "new\n", "up.sh": script, "bin/git": script, "bin/tr": script });
  await sh("chmod +x bin/*");
  expect(stored(await copy.snapshot(), "new.s")).toBe("NEW\n");
  expect(existsSync(join(root, "ran"))).toBe(false);
});

test("a file that was saved before its filter was named passes through it", async () => {
  const { edit, copy, stored, changed } = await openRun(withFilter());
  edit({ "new.t": "new\n", "up.sh": "edited\n" });
  await copy.snapshot();
  edit({ ".gitattributes": "*.s filter=up\n*.t filter=up\n" });
  expect(stored(await copy.snapshot(), "new.t")).toBe("NEW\n");
  expect(await changed()).toEqual(["changed .gitattributes", "added new.t", "changed up.sh"]);
});

test("a filter that fails is a visible failure, even if git does not require it", async () => {
  const checkout = withFilter("./up.sh | grep -v BAD");
  const { edit, copy, git, write, top, env } = await openRun(checkout);
  edit({ "new.s": "bad\n" });
  await expect(copy.snapshot()).rejects.toMatchObject(refusal(/filter '\.\/up\.sh \| grep/));
  write({ "new.s": "bad\n" });
  await expect(resolveBase(top, "working-tree", env)).rejects.toThrow("A git filter failed");
  git("config", "filter.up.smudge", "false");
  await expect(openRun(checkout, "other")).rejects.toThrow("A git filter failed");
});

test("a filter that opens the file by its name loses no edit in silence", async () => {
  const { edit, copy } = await openRun(withFilter("./up.sh < %f"));
  edit({ "old.s": "newer\n" });
  await expect(copy.snapshot()).rejects.toMatchObject(refusal("old.s dropped all of its changes"));
});

test("merges follow the merge attributes and the person's drivers", async () => {
  const checkout = makeCheckout({
    "d/.gitattributes": "log merge=union\nlock merge=both\n",
    "d/log": "0\n",
    "d/lock": "0\n",
    "both.sh": 'cat "$2" >> "$1"',
  });
  checkout.git("config", "merge.both.driver", "sh both.sh %A %B");
  const { repository, base, commitWith, stored } = await openRun(checkout);
  const sideOf = (text) =>
    commitWith({ "d/log": `0\n${text}`, "d/lock": text, "both.sh": "false" });
  const sides = [await sideOf("a\n"), await sideOf("b\n")];
  const { tree, conflicts } = await repository.merge(base, ...sides, ["a", "b"]);
  expect([conflicts, stored(tree, "d/log"), stored(tree, "d/lock")]).toEqual([
    [],
    "0\na\nb\n",
    "a\nb\n",
  ]);
});

needs("git-crypt").describe("under git-crypt", () => {
  const ENCRYPTED = /^.GITCRYPT/;
  const linesOf = (first, last) => `${first}\n-\n-\n-\n${last}\n`;

  function withSecrets() {
    const checkout = makeCheckout();
    checkout.git("crypt", "init");
    const rule = "*.key filter=git-crypt diff=git-crypt\n";
    checkout.commit({ ".gitattributes": rule, "old.key": linesOf("a", "z") });
    return checkout;
  }

  test("files are text in a copy and in the diff, and encrypted in every commit", async () => {
    const { sh, commitWith, stored, repository, base, write, top, env, edit, copy } = await openRun(
      withSecrets(),
    );
    expect(await sh("head -1 old.key; touch old.key; git status --porcelain")).toBe("a");
    const work = await commitWith({ "new.key": "hush\n", "old.key": linesOf("b", "z") });
    write({ "mine.key": "hush\n" });
    const { commit } = await resolveBase(top, "working-tree", env);
    for (const bytes of [
      stored(work, "new.key"),
      stored(work, "old.key"),
      stored(commit, "mine.key"),
    ])
      expect(bytes).toMatch(ENCRYPTED);
    expect(await repository.diff(base, work)).toMatch(/\+hush\n.*-a\n\+b\n/s);
    edit({ ".gitattributes": "*.sh eol=lf\n", "old.key": "plain\n" });
    await expect(copy.snapshot()).rejects.toMatchObject(refusal("old.key would be saved in plain"));
  });

  test("files are merged as text, and a conflict is marked", async () => {
    const { commitWith, repository, base, copy, sh, stored } = await openRun(withSecrets());
    const ours = await commitWith({ "old.key": linesOf("b", "z") });
    const mergeWith = async (text) =>
      repository.merge(base, ours, await commitWith({ "old.key": text }), ["x", "y"]);
    const clean = await mergeWith(linesOf("a", "y"));
    await copy.resetFiles(clean.tree);
    expect([clean.conflicts, await sh("cat old.key")]).toEqual([[], linesOf("b", "y").trim()]);
    const { tree, conflicts } = await mergeWith(linesOf("c", "z"));
    expect(stored(tree, "old.key")).toMatch(ENCRYPTED);
    expect(await repository.filesWithMarkers(tree, conflicts, ["x", "y"])).toEqual(["old.key"]);
  });

  test("a locked checkout saves no secret, and a copy made then outlasts the unlocking", async () => {
    const checkout = withSecrets();
    checkout.git("crypt", "export-key", "../key");
    checkout.git("crypt", "lock");
    const { sh, copy, git, options, repository, base } = await openRun(checkout);
    await sh("touch -t 200101010000 old.key; echo hush > new.key");
    await expect(copy.snapshot()).rejects.toMatchObject(refusal("new.key .* `git-crypt unlock`"));
    git("crypt", "unlock", "../key");
    const tree = await (await openRunRepository(options)).copy("work/root").snapshot();
    expect(await repository.changes(base, tree)).toEqual([{ path: "new.key", kind: "added" }]);
  });
});

needs("git-lfs").test("LFS files are filled, and new ones reach the person's store", async () => {
  const checkout = makeCheckout();
  const { git, top, read, commit } = checkout;
  git("lfs", "install", "--local", "--skip-smudge", "--skip-repo");
  commit({ ".gitattributes": "*.bin filter=lfs -text\n", "absent.bin": "absent" });
  checkout.write({ "absent.bin": `${git("show", "HEAD:absent.bin")}\n` });
  rmSync(join(top, ".git/lfs/objects"), { recursive: true });
  commit({ "old.bin": "old" });
  rmSync(join(top, ".git/hooks"), { recursive: true });
  const { sh, commitWith, repository, stored, options } = await openRun(checkout);
  expect(await sh("head -c 7 absent.bin; cat old.bin")).toBe("versionold");
  expect(await sh("rm old.bin; git checkout -q old.bin; cat old.bin")).toBe("old");
  const large = "0123456789".repeat(1000);
  const work = await commitWith({ "old.bin": large, "new.bin": "new" });
  expect(stored(work, "old.bin")).toContain("size 10000");
  expect(await sh("git add -A; git lfs ls-files -n | sort")).toBe("absent.bin\nnew.bin\nold.bin");
  await repository.publish("refs/heads/work", work);
  expect(existsSync(join(top, ".git/hooks"))).toBe(false);
  rmSync(options.directory, { recursive: true });
  git("switch", "-q", "work");
  git("lfs", "checkout");
  expect([read("old.bin"), read("new.bin")]).toEqual([large, "new"]);
});
