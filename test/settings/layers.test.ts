import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadSettings, settingsFromFlags } from "../../src/settings/layers.ts";
import { writeFiles } from "../support/checkout.ts";
import { tempFolder } from "../support/temp.ts";

const OWN = "home/.config/muster/muster.toml";

function layers({ own = "", project = "", env = {}, given = {} } = {}) {
  const root = tempFolder();
  writeFiles(root, { [OWN]: own, "project/muster.toml": project });
  const checkout = join(root, "project");
  const cwd = join(checkout, "src");
  const load = () =>
    loadSettings({ given, checkout, cwd, env: { HOME: join(root, "home"), ...env } });
  return { root, load };
}

const load = (sources) => layers(sources).load();

async function refusal(sources) {
  const { root, load } = layers(sources);
  const error = await load().catch((error) => error);
  expect(error).toMatchObject({ name: "MusterError", kind: "input" });
  return error.message.replaceAll(`${root}/`, "");
}

describe("the layers", () => {
  test("with nothing set, the defaults are filled and what is inferred stays unset", async () => {
    const empty = tempFolder();
    expect(await loadSettings({ given: {}, checkout: empty, env: { HOME: empty } })).toStrictEqual({
      from: "HEAD",
      check_timeout: "30m",
      check_retries: 0,
      serial_checks: false,
      copy: [],
      protect: [],
      review: true,
      max_fixes: 3,
      jobs: 8,
      max_steps: 200,
      max_tasks: 64,
      max_depth: 3,
      sandbox: "auto",
      pass_env: [],
      allow_path: [],
      hold: [],
      approve_plan: false,
      unattended: false,
      pr: false,
      land: false,
    });
  });

  test("a flag beats a variable, which beats the checkout's file, which beats one's own", async () => {
    const settings = await load({
      own: "jobs = 1\nmax_steps = 1\nmax_tasks = 1\nmax_depth = 1",
      project: "jobs = 2\nmax_steps = 2\nmax_tasks = 2",
      env: { MUSTER_JOBS: "3", MUSTER_MAX_STEPS: "3" },
      given: { jobs: 4, max_steps: undefined },
    });
    expect(settings).toMatchObject({ jobs: 4, max_steps: 3, max_tasks: 2, max_depth: 1 });
  });

  test("a higher layer's list replaces a lower one's, even when it is empty", async () => {
    expect((await load({ own: 'check = ["a"]', project: "check = []" })).check).toEqual([]);
  });

  test("empty variables and those that are not settings are ignored", async () => {
    const env = { MUSTER_JOBS: "", MUSTER_PORT: "4000", MUSTER_BASE: "abc", MUSTER_JOB: "x" };
    expect(await load({ env })).toEqual(await load());
  });

  test.each([
    ["npm test", ["npm test"]],
    ["[ -f a,b ]", ["[ -f a,b ]"]],
    ['[ "$A" = b ]', ['[ "$A" = b ]']],
    ['["a", "b"]', ["a", "b"]],
    ["[]", []],
  ])("MUSTER_CHECK=%s is %j", async (MUSTER_CHECK, check) => {
    expect((await load({ env: { MUSTER_CHECK } })).check).toEqual(check);
  });

  test.each([
    [{ own: 'plan = "p.yaml"' }, "home/.config/muster/p.yaml"],
    [{ own: 'plan = "~/p.yaml"' }, "home/p.yaml"],
    [{ project: 'plan = "p.yaml"' }, "project/p.yaml"],
    [{ env: { MUSTER_PLAN: "p.yaml" } }, "project/src/p.yaml"],
    [{ given: { plan: "p.yaml" } }, "project/src/p.yaml"],
  ])("the path in %j is %s", async (sources, path) => {
    const { root, load } = layers(sources);
    expect((await load()).plan).toBe(join(root, path));
  });

  test("flags become values of their kinds", () => {
    const raw = { jobs: "2", budget: "2.50", check: ["[]"], review: false, setup: "", plan: "p" };
    expect(settingsFromFlags(raw, "/a")).toStrictEqual({
      ...raw,
      jobs: 2,
      budget: 2.5,
      plan: "/a/p",
    });
  });

  test("a byte-order mark, CRLF and blank lines change nothing", async () => {
    const project = '\uFEFF\r\njobs = 2  \r\n\r\ncheck = """\r\na\r\nb"""\r\n';
    expect(await load({ project })).toMatchObject({ jobs: 2, check: ["a\nb"] });
  });
});

describe("a mistake", () => {
  test.each([
    [{ project: "max-fixes = 1" }, /^max-fixes in project\/muster.toml .* mean max_fixes\?$/],
    [{ own: 'Modle = "a/b"' }, /^Modle in home\/.config\/muster\/muster.toml .* mean model\?$/],
    [{ project: "no_review = true" }, /mean review = false\?$/],
    [{ project: "[run]\njobs = 1" }, /^run in .* no \[heading\], are model, /],
    [{ project: "constructor = 1" }, /^constructor in .* is not a setting/],
    [{ project: "timeout = 90" }, /^timeout in .* cannot be 90. It takes a duration/],
    [{ project: 'check_timeout = "30d"' }, /up to "24d"/],
    [{ project: 'check = ["a", ""]' }, /It takes a command, or a list of them/],
    [{ project: "jobs = 1\ntimeout = 90m" }, /muster.toml is not valid TOML at line 2/],
    [{ project: Buffer.from("\uFEFFjobs = 1", "utf16le") }, /is not UTF-8/],
    [{ project: "#".repeat(2 ** 20 + 1) }, /larger than 1 MiB/],
    [{ env: { MUSTER_JOBS: "0" } }, /^MUSTER_JOBS cannot be "0". It takes a whole number, 1 or/],
    [{ env: { MUSTER_REVIEW: "maybe" } }, /^MUSTER_REVIEW .* true or false/],
    [{ env: { MUSTER_BUDGET: "1,5" } }, /^MUSTER_BUDGET cannot be "1,5"/],
    [{ given: { jobs: "2" } }, /^settings.jobs cannot be "2"/],
    [{ given: { checks: ["a"] } }, /^settings.checks is not a setting. Did you mean check\?/],
  ])("is named with its layer and the way out (%#)", async (sources, message) => {
    expect(await refusal(sources)).toMatch(message);
  });

  test("in a flag is named with the accepted values", () => {
    expect(() => settingsFromFlags({ effort: "huge" }, "/")).toThrow(
      '--effort cannot be "huge". It takes one of low, medium, high, xhigh, max.',
    );
  });

  test("carries no control character into its message", async () => {
    expect(await refusal({ project: '"\\u001b[2J\\u009b" = 1' })).not.toMatch(/\p{C}/u);
  });

  test.each([
    { env: { MUSTER_BASE_URL: "http://me:hunter2@127.0.0.1/v1" } },
    { own: 'base_url = "http://127.0.0.1/v1?api-key=hunter2"' },
    { own: "base_url = http://me:hunter2@127.0.0.1/v1" },
    { given: { pass_env: ["TOKEN=hunter2"] } },
  ])("that holds a secret is refused without repeating it: %j", async (sources) => {
    expect(await refusal(sources)).not.toContain("hunter2");
  });

  test("a settings file that is no regular file is refused unread", async () => {
    const checkout = tempFolder();
    symlinkSync(tempFolder(), join(checkout, "muster.toml"));
    await expect(loadSettings({ given: {}, checkout, env: { HOME: checkout } })).rejects.toThrow(
      "not a regular file",
    );
  });
});

describe("a checkout's file", () => {
  test.each([
    'base_url = "http://127.0.0.1/v1"',
    'remote = "a"',
    'gate = "a"',
    'notify = "a"',
    'mcp_config = "a"',
    'agent = "acp:node a.js"',
    'review_agent = " ACP:node a.js"',
    'agent = "pane:main"',
    "land = true",
    'sandbox = "off"',
    'pass_env = ["TOKEN"]',
    'allow_path = ["a"]',
  ])("cannot say %s", async (project) => {
    const [key] = project.split(" ");
    expect(await refusal({ project })).toContain(`${key} in project/muster.toml is refused`);
  });

  test("can tighten the sandbox, and cannot loosen the person's", async () => {
    expect((await load({ own: 'sandbox = "off"', project: 'sandbox = "on"' })).sandbox).toBe("on");
    expect(await refusal({ own: 'sandbox = "on"', project: 'sandbox = "auto"' })).toMatch(
      /^sandbox in .* is refused/,
    );
  });

  test("can name an agent, and the person's own file can give a command", async () => {
    const settings = await load({ own: 'review_agent = "acp:a"', project: 'agent = "claude"' });
    expect(settings).toMatchObject({ agent: "claude", review_agent: "acp:a" });
  });
});

test("holds add up, so that no higher layer lifts one", async () => {
  const checkout = tempFolder();
  writeFiles(checkout, {
    ".config/muster/muster.toml": 'hold = ["npm publish*"]',
    "muster.toml": "hold = []",
  });
  const { hold } = await loadSettings({
    given: { hold: ["gh *"] },
    checkout,
    env: { HOME: checkout },
  });
  expect(hold).toEqual(["npm publish*", "gh *"]);
});
