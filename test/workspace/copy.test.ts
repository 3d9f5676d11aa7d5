import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeCheckout, writeFiles } from "../support/checkout.ts";
import { until } from "../support/muster.ts";
import { openRun } from "./open-run.ts";

test("a copy is a clean repository with the person's history and identity", async () => {
  const { sh, base, changed } = await openRun();
  expect(await sh("git status --porcelain; git rev-parse HEAD; git config user.name")).toBe(
    `${base}\nTest`,
  );
  expect(await changed()).toEqual([]);
});

test("files that differ from the head show as uncommitted", async () => {
  const { copy, base, commitWith, sh } = await openRun();
  await copy.create(base, await commitWith({ "README.md": "New.\n", "b.txt": "b" }));
  expect(await sh("git status --porcelain")).toBe(" M README.md\n?? b.txt");
});

test("a snapshot sees every kind of change, whatever was done to .git", async () => {
  const { sh, changed } = await openRun(
    makeCheckout({ a: "1", b: "1", c: "1", "d/e": "1", x: "1" }),
  );
  await sh(`printf 2 > a; rm b c; mkdir c; echo > c/in; rm -r d; ln -s c d; chmod +x x
    git add -A; git commit -qm mine; rm -rf .git; echo > 'new *"é'`);
  expect(await changed()).toEqual([
    "changed a",
    "deleted b",
    "deleted c",
    "added c/in",
    "added d",
    "deleted d/e",
    'added new *"é',
    "changed x",
  ]);
});

test("a snapshot follows .gitignore and the person's excludes, and keeps tracked files", async () => {
  const checkout = makeCheckout({ "kept.log": "1" });
  checkout.commit({ ".gitignore": "*.log\r\n" });
  checkout.write({ ".git/info/exclude": "\uFEFFlocal" });
  writeFiles(checkout.env.HOME, { ".config/git/ignore": "*.swp" });
  const { edit, changed } = await openRun(checkout);
  edit({ "kept.log": "2", "new.log": "", local: "", "a.swp": "" });
  expect(await changed()).toEqual(["changed kept.log"]);
});

test("a new file that is ignored later leaves the snapshot", async () => {
  const { edit, changed } = await openRun();
  edit({ "dist/out.js": "" });
  expect(await changed()).toEqual(["added dist/out.js"]);
  edit({ ".gitignore": "dist\n" });
  expect(await changed()).toEqual(["added .gitignore"]);
});

test("nested repositories are stored as files, and nothing that a workspace configures runs", async () => {
  const { sh, changed, root, copy, base } = await openRun();
  const mark = join(root, "ran");
  await sh(`rm README.md; for d in . lib lib/inner README.md; do git init -q $d; echo 1 > $d/f
    git -C $d add f; git -C $d -c user.name=a -c user.email=a@b commit -qm one; done
    for d in . lib; do git -C $d config core.fsmonitor 'touch ${mark}'
    git -C $d config filter.x.clean 'touch ${mark}'; done; echo '* filter=x' > .gitattributes`);
  const expected = [
    "added .gitattributes",
    "deleted README.md",
    "added README.md/f",
    "added f",
    "added lib/f",
    "added lib/inner/f",
  ];
  expect(await changed()).toEqual(expected);
  expect(await changed()).toEqual(expected);
  await copy.resetFiles(base);
  expect(await changed()).toEqual([]);
  expect(existsSync(mark)).toBe(false);
});

test("resetFiles replaces the files and leaves ignored ones", async () => {
  const { copy, edit, commitWith, sh, repository } = await openRun(
    makeCheckout({ ".gitignore": "*.log", a: "1" }),
  );
  const wanted = await commitWith({ a: "2", b: "2" });
  edit({ a: "3", stray: "", "x.log": "" });
  await copy.resetFiles(wanted);
  await copy.resetFiles(wanted);
  expect(await sh("ls; cat a")).toBe("a\nb\nx.log\n2");
  expect(await copy.snapshot()).toBe(await repository.treeOf(wanted));
});

test("locks that a killed git left do not block a snapshot", async () => {
  const { options, edit, changed } = await openRun();
  const records = join(options.directory, "git/copies");
  writeFileSync(join(records, readdirSync(records)[0], "index.lock"), "");
  edit({ ".git/index.lock": "", a: "" });
  expect(await changed()).toEqual(["added a"]);
});

test("a copy that was deleted or half made does not exist", async () => {
  const { copy, base } = await openRun();
  expect(await copy.exists()).toBe(true);
  rmSync(copy.directory, { recursive: true });
  expect(await copy.exists()).toBe(false);
  await expect(copy.create(base, "1".repeat(40))).rejects.toThrow();
  expect(await copy.exists()).toBe(false);
});

test("what is written after a snapshot outlasts the merge that follows it", async () => {
  const { repository, copy, sh, edit, changed } = await openRun(
    makeCheckout({ kept: "1", gone: "1" }),
  );
  const base = await repository.tipOf("HEAD");
  await sh("rm gone; echo 1 > landed");
  const merged = await copy.snapshot();
  await copy.resetFiles(base);
  edit({ late: "2", kept: "2", landed: "in the way" });
  await copy.setFiles(merged);
  await copy.setFiles(merged);
  expect(await sh("cat late kept landed")).toBe("221");
  expect(await changed()).toEqual(["deleted gone", "changed kept", "added landed", "added late"]);
});

test("a file that git will not store is refused in git's words", async () => {
  const { edit, copy } = await openRun(
    makeCheckout({ ".gitattributes": "*.ps1 working-tree-encoding=UTF-16" }),
  );
  edit({ "a.ps1": "echo 1\n\n" });
  await expect(copy.snapshot()).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringContaining("a.ps1"),
  });
});

test("sixteen copies can be made at once", async () => {
  const { repository, base } = await openRun();
  const copies = Array.from({ length: 16 }, (_, n) => repository.copy(`work/${n}`));
  await Promise.all(copies.map((copy) => copy.create(base)));
  const trees = await Promise.all(copies.map((copy) => copy.snapshot()));
  expect(new Set(trees)).toEqual(new Set([await repository.treeOf(base)]));
});

function withSubmodules() {
  const [checkout, outer, inner] = [
    makeCheckout(),
    makeCheckout({ o: "1" }),
    makeCheckout({ i: "1" }),
  ];
  const submodule = (where, ...args) =>
    where.git("-c", "protocol.file.allow=always", "submodule", ...args);
  submodule(outer, "add", inner.top, "inner");
  outer.commit({});
  submodule(checkout, "add", outer.top, "deps/outer");
  submodule(checkout, "update", "--init", "--recursive");
  checkout.commit({});
  return checkout;
}

test("submodules are filled, and a change inside one is refused by name", async () => {
  const { sh, changed, edit, copy, base } = await openRun(withSubmodules());
  expect(await sh("cat deps/outer/o deps/outer/inner/i; git status --porcelain")).toBe("11");
  expect(await changed()).toEqual([]);
  edit({ "deps/outer/inner/i": "2" });
  await expect(copy.snapshot()).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringContaining("deps/outer/inner was changed (i)"),
  });
  await copy.setFiles(base);
  expect(await changed()).toEqual([]);
  await sh("rm -rf deps");
  await expect(copy.snapshot()).rejects.toThrow("its folder is gone");
});

test("a submodule that the person lacks stays empty, and files put there are refused", async () => {
  const checkout = makeCheckout();
  checkout.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  checkout.git("commit", "-qm", "Link");
  const { changed, edit } = await openRun(checkout);
  expect(await changed()).toEqual([]);
  edit({ "lib/new": "" });
  await expect(changed()).rejects.toThrow("lib was changed (new)");
});

test("a discarded copy is gone at once, and its space is freed soon after", async () => {
  const { copy, sh, options } = await openRun();
  await sh("mkdir -p locked/in && touch locked/in/file && chmod -R a-w locked");
  await copy.discard();
  expect(existsSync(copy.directory)).toBe(false);
  await until(
    "the trash is empty",
    () => readdirSync(join(options.directory, "trash")).length === 0,
  );
});
