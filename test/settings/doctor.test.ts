import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { doctor } from "../../src/operations/doctor.ts";
import { makeCheckout, writeFiles } from "../support/checkout.ts";
import { call, startModel } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";

const KEY = { MUSTER_API_KEY: "dummy-key" };

async function diagnose(checkout, env = {}, cwd = checkout.top) {
  const { url } = await startModel({ unknown: [call("echo", { word: "ready" })] });
  const server = "MUSTER_API_KEY" in env && { MUSTER_MODEL: "compatible/a", MUSTER_BASE_URL: url };
  const { ok, findings } = await doctor({ cwd, env: { ...checkout.env, ...server, ...env } });
  const lines = findings.map(({ name, status, text }) => [name, `${status}: ${text}`]);
  return { ok, ...Object.fromEntries(lines) };
}

test("a sound set-up passes, without showing the key or making anything", async () => {
  const checkout = makeCheckout({ "package.json": '{"scripts": {"test": "node --test"}}' });
  const found = await diagnose(checkout, KEY);
  expect(found).toMatchObject({
    ok: true,
    node: `ok: ${process.versions.node}`,
    repository: `ok: ${checkout.top}`,
    settings: "ok: valid",
    model: expect.stringMatching(/^ok: compatible\/a at http.*\nIt made a tool call/),
    setup: "ok: none (inferred)",
    checks: "ok: npm test (inferred from package.json)",
    programs: expect.stringMatching(/^ok/),
  });
  expect(JSON.stringify(found)).not.toContain("dummy-key");
  expect(existsSync(checkout.env.MUSTER_HOME)).toBe(false);
});

test.each([
  [{}, "model", /^fail: No model .*ANTHROPIC_API_KEY/],
  [
    { ...KEY, MUSTER_REVIEW_MODEL: "openai/a" },
    "model",
    /^fail: .*made a tool call.*OPENAI_API_KEY/s,
  ],
  [{ MUSTER_MODEL: "compatible/a" }, "model", /^fail: .*--base-url/],
  [{ ...KEY, MUSTER_JOBS: "many" }, "settings", /^fail: MUSTER_JOBS/],
  [{ ...KEY, MUSTER_FROM: "nowhere" }, "base", /^fail: "nowhere" names no commit/],
])("with %j, the %s fails", async (env, name, text) => {
  const found = await diagnose(makeCheckout(), env);
  expect(found).toMatchObject({ ok: false, [name]: expect.stringMatching(text) });
});

test("a mistyped variable, uncommitted work and no checks are only warnings", async () => {
  const checkout = makeCheckout();
  checkout.write({ "new.txt": "" });
  const others = { MUSTER_PORT: "1", MUSTER_BASE: "a", MUSTER_DEBUG: "1" };
  expect(await diagnose(checkout, { ...KEY, ...others, MUSTER_JOB: "2" })).toMatchObject({
    ok: true,
    settings: "warn: MUSTER_JOB is not a setting, and is ignored. Did you mean MUSTER_JOBS?",
    base: expect.stringMatching(/^warn: .* 1 path\./),
    checks: expect.stringMatching(/^warn: .*unchecked/),
  });
});

test("a temp folder that is missing fails, in the words that a run would use", async () => {
  const checkout = makeCheckout();
  vi.stubEnv("TMPDIR", join(checkout.root, "none"));
  const found = await diagnose(checkout, KEY).finally(() => vi.unstubAllEnvs());
  expect(found).toMatchObject({ ok: false, temp: expect.stringMatching(/does not exist.*TMPDIR/) });
});

test("outside a repository, the rest is still tested", async () => {
  const checkout = makeCheckout();
  const MUSTER_HOME = join(checkout.top, "README.md/state");
  expect(await diagnose(checkout, { ...KEY, MUSTER_HOME }, checkout.env.HOME)).toMatchObject({
    ok: false,
    repository: expect.stringMatching(/^fail: .*not a git repository/),
    home: expect.stringMatching(/^fail: .*README.md is not a folder/),
    model: expect.stringMatching(/^ok/),
  });
});

test("an old git and a missing bash are named", async () => {
  const checkout = makeCheckout({ "bin/git": "#!/bin/sh\necho git version 2.9.5\n" });
  chmodSync(join(checkout.top, "bin/git"), 0o755);
  expect(await diagnose(checkout, { ...KEY, PATH: join(checkout.top, "bin") })).toMatchObject({
    git: "fail: 2.9.5 is too old. Install git 2.38 or newer.",
    bash: "fail: bash was not found on the PATH. Install it.",
  });
});

test.each([
  [{ check: ["no-such-runner --all"] }, /^fail: .*needs no-such-runner, which is not installed/],
  [{ setup: "CI=1 no-such-tool get" }, /^fail: `CI=1 no-such-tool get` needs no-such-tool/],
  [{ check: ["sh ./test.sh"] }, /^warn: .*needs no-such-helper/],
  [{ setup: "npm ci", check: ["my-tester"] }, /^fail: .*Write `npx my-tester`/],
  [{ setup: "npm ci", check: ["npx my-tester", "npm test", "node_modules/.bin/a"] }, /^ok/],
  [{ setup: "npm install -g my-tool@2", check: ["my-tool --all"] }, /^ok/],
  [{ check: ["cd . && test -f a && echo no-such-runner"] }, /^ok/],
])("the programs of %j are judged", async (settings, expected) => {
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  const checkout = makeCheckout({
    "muster.toml": lines.join("\n"),
    "package.json": '{"scripts": {"test": "my-tester"}, "devDependencies": {"my-tester": "1"}}',
    "test.sh": "no-such-helper\n",
  });
  expect((await diagnose(checkout, KEY)).programs).toMatch(expected);
});

needs("bubblewrap").test(
  "a program that the sandbox hides is told from a missing one",
  async () => {
    const checkout = makeCheckout();
    // The sandbox has a temp folder of its own.
    const folder = join(checkout.root, "tools");
    writeFiles(folder, { runner: "#!/bin/sh\n" });
    chmodSync(join(folder, "runner"), 0o755);
    const env = { ...KEY, MUSTER_CHECK: `${folder}/runner --all` };
    const { programs } = await diagnose(checkout, env);
    expect(programs).toMatch(/^fail: .*the sandbox hides/);
    expect(programs).toContain(`--allow-path ${folder}`);
    for (const way of [{ MUSTER_ALLOW_PATH: folder }, { MUSTER_SANDBOX: "off" }])
      expect((await diagnose(checkout, { ...env, ...way })).programs).toMatch(/^ok/);
  },
);
