import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backgroundEnded } from "../../src/workspace/background.ts";
import { pruneSetupCache } from "../../src/workspace/setup-cache.ts";
import { makeCheckout } from "../support/checkout.ts";
import { openRun } from "./open-run.ts";

const INSTALL = `mkdir -p node_modules/.bin app/node_modules; echo 1 > node_modules/a; echo 2 > app/node_modules/b
  echo "$PWD/x" > node_modules/.bin/tool; ln -sf "$PWD/app" node_modules/app`;
const monorepo = () => makeCheckout({ "app/index.js": "" });

test("a later run takes setup's result from the cache, as files of its own", async () => {
  const checkout = monorepo();
  const firsts = await Promise.all(["a", "b", "c"].map((name) => openRun(checkout, name)));
  await Promise.all(firsts.map((one) => one.setUp(INSTALL)));
  for (const one of firsts) await one.sh("echo spoiled > node_modules/a");
  const { setUp, sh, copy, changed } = await openRun(checkout, "later");
  expect(await setUp(INSTALL)).toMatchObject({ exit: 0, isCached: true });
  expect(
    await sh(
      "cat node_modules/a app/node_modules/b node_modules/.bin/tool; readlink node_modules/app",
    ),
  ).toBe(`1\n2\n${copy.directory}/x\n${copy.directory}/app`);
  expect(await sh("find node_modules -type f -links +1; git status --porcelain")).toBe("");
  expect(await changed()).toEqual([]);
});

test("each later copy takes a spare that nothing has used, and the next is made meanwhile", async () => {
  const checkout = monorepo();
  const first = await openRun(checkout, "first");
  const request = { tree: first.base, command: INSTALL, copy: [] };
  expect(await first.copy.foreseeSetup(request)).toBeUndefined();
  await first.setUp(INSTALL);
  expect(await first.copy.foreseeSetup(request)).toMatchObject({ exit: 0, isCached: true });
  for (const name of ["second", "third"]) {
    await backgroundEnded();
    const { setUp, sh, options } = await openRun(checkout, name);
    const spare = await sh(`ls -i ${options.cacheDirectory}/setup/*/spare-*/a | cut -d' ' -f1`);
    await setUp(INSTALL);
    expect(await sh("ls -i node_modules/a; ls node_modules; cat node_modules/a")).toBe(
      `${spare} node_modules/a\na\napp\n1`,
    );
    await sh("echo spoiled | tee node_modules/a node_modules/planted");
  }
});

test.for([
  ["failed", `${INSTALL}; exit 1`],
  ["made more than node_modules", `${INSTALL}; mkdir .venv`],
  ["changed a tracked file", `${INSTALL}; echo edited > app/index.js`],
])("a setup that %s is not cached", async ([, command]) => {
  const checkout = monorepo();
  const first = await openRun(checkout, "first");
  await first.setUp(command);
  expect(await (await openRun(checkout, "second")).setUp(command)).toMatchObject({ command });
});

test("npm installs with no lockfile left behind, and only its inputs change the cache key", async () => {
  const manifest = (version) => JSON.stringify({ version, workspaces: ["lib"] });
  const checkout = makeCheckout({
    "package.json": manifest("1.0.0"),
    "lib/package.json": '{"name":"lib"}',
  });
  Object.assign(checkout.env, { npm_config_offline: "true", npm_config_update_notifier: "false" });
  const first = await openRun(checkout, "first");
  expect(await first.setUp(undefined)).toMatchObject({ exit: 0 });
  expect(await first.sh("ls")).toBe("lib\nnode_modules\npackage.json");
  checkout.commit({ "lib/index.js": "console.log('found')" });
  const second = await openRun(checkout, "second");
  expect(await second.setUp(undefined)).toMatchObject({ isCached: true });
  expect(await second.sh(`node -e 'require("lib")'`)).toBe("found");
  checkout.commit({ "package.json": manifest("2.0.0") });
  expect(await (await openRun(checkout, "third")).setUp(undefined)).toMatchObject({ exit: 0 });
});

test("what setup brought or changed stays out of snapshots until an agent changes it", async () => {
  const { setUp, edit, changed } = await openRun(
    makeCheckout({ port: "1", ".gitignore": "node_modules" }),
  );
  await setUp(
    "mkdir -p node_modules new/node_modules gen; touch {.,new}/node_modules/a 'gen/[x] '; echo 2 > port",
  );
  edit({ "gen/mine": "", "new/mine": "", ".gitignore": "" });
  expect(await changed()).toEqual(["changed .gitignore", "added gen/mine", "added new/mine"]);
  edit({ port: "3" });
  expect(await changed()).toContain("changed port");
});

test("a file that setup made is saved once an agent changes it", async () => {
  const { setUp, edit, changed, copy, repository } = await openRun(
    makeCheckout({ ".gitignore": "*.log" }),
  );
  await setUp("echo 1 > lock; echo 1 > other; echo 1 > setup.log");
  expect(await changed()).toEqual([]);
  edit({ lock: "2", "setup.log": "2" });
  expect(await changed()).toEqual(["added lock"]);
  edit({ lock: "1\n" });
  expect(await repository.readFile(await copy.snapshot(), "lock")).toBe("1\n");
});

test("what setup cloned or the project ignored stays out, whatever becomes of the rules", async () => {
  const { setUp, edit, changed } = await openRun(makeCheckout({ ".gitignore": ".env" }));
  await setUp("echo 1 > .env; git init -q --template= vendor/dep; echo 1 > vendor/dep/lib.c");
  edit({ ".gitignore": "" });
  expect(await changed()).toEqual(["changed .gitignore"]);
});

test("resetting a copy undoes what a check did, and not what setup did", async () => {
  const { setUp, sh, edit, copy, base } = await openRun(makeCheckout({ port: "1", code: "1" }));
  await setUp("echo 2 > port; echo 3 > made");
  edit({ code: "spoiled", junk: "", made: "4\n" });
  await copy.resetFiles(base);
  expect(await sh("ls; cat port made code")).toBe("code\nmade\nport\n2\n4\n1");
});

test("files named by copy or .worktreeinclude are copied, and never saved", async () => {
  const checkout = makeCheckout({
    ".gitignore": ".env*\ndata\n*.key",
    ".worktreeinclude": "*.key\r\n",
  });
  checkout.write({
    ".env": "1",
    "data/x/y": "2",
    "deep/a.key": "3",
    ".env.other": "",
    "../sibling": "4",
  });
  symlinkSync(join(checkout.root, "sibling"), join(checkout.top, "linked"));
  const { setUp, sh, changed, read } = await openRun(checkout);
  expect(await setUp("", { copy: ["./.env", "data/", "link*"] })).toBeNull();
  expect(await sh("cat .env data/x/y deep/a.key linked; test ! -e .env.other")).toBe("1234");
  await sh("echo > .env; echo > linked");
  expect([read(".env"), read("linked"), await changed()]).toEqual(["1", "4", []]);
});

test("pruning frees only results that have gone unused", async () => {
  const { setUp, options, copy, base } = await openRun(monorepo());
  await setUp(INSTALL);
  await backgroundEnded();
  expect(await pruneSetupCache(options.cacheDirectory, 60_000)).toBe(0);
  expect(await pruneSetupCache(options.cacheDirectory, 0)).toBeGreaterThan(0);
  await copy.create(base);
  expect(await setUp(INSTALL)).toMatchObject({ exit: 0 });
});

test("a setup that runs out of disk says so", async () => {
  const { setUp } = await openRun();
  await expect(setUp("echo 'ENOSPC: no space left on device'; exit 1")).rejects.toThrow(
    "The disk is full",
  );
});

test("a repair neither takes from the cache nor gives to it", async () => {
  const checkout = monorepo();
  const first = await openRun(checkout, "first");
  await first.sh("mkdir node_modules; echo spoiled > node_modules/c");
  await first.setUp(INSTALL, { isRepair: true });
  const later = await openRun(checkout, "later");
  expect(await later.setUp(INSTALL)).not.toHaveProperty("isCached");
  expect(await first.setUp(INSTALL, { isRepair: true })).not.toHaveProperty("isCached");
});

test("a repair keeps out what was copied or installed, and leaves the agent its ignored files", async () => {
  const checkout = makeCheckout({ ".gitignore": "lib/\nnode_modules/\n" });
  checkout.write({ "local.json": "secret\n" });
  const { setUp, sh, changed } = await openRun(checkout);
  const copy = ["local.json"];
  await setUp("mkdir node_modules; echo 1 > node_modules/a; echo 1 > made", { copy });
  await sh("mkdir lib; echo mine > lib/a.js");
  await setUp("mkdir .venv; echo 2 > .venv/b", { copy, isRepair: true });
  await sh("rm .gitignore; echo more | tee -a local.json node_modules/a .venv/b");
  expect(await changed()).toEqual(["deleted .gitignore", "added lib/a.js"]);
});

test("what a repair left when it was cut off is not the work, even if the setup is then skipped", async () => {
  const { setUp, sh, changed } = await openRun();
  await sh("echo half > half.txt");
  await setUp("", { isRepair: true });
  expect(await changed()).toEqual([]);
});
