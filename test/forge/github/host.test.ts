import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { forgeOf } from "../../../src/forge/forges.ts";
import { chosenFor, hostOf, tokenFor } from "../../../src/forge/github/host.ts";
import { makeCheckout } from "../../support/checkout.ts";
import { addGitHub, logInWithGh } from "../../support/github/checkout.ts";
import { needs } from "../../support/needs.ts";
import { tempFolder } from "../../support/temp.ts";

const SERVER = "https://ghe.example.test";
const hurry = new AbortController().signal;
/** With no gh on the PATH, unless `env` has one. */
const siteAt = (address, env, isNamed = false) => {
  const checkout = tempFolder();
  return { address, isNamed, runner: { checkout, env: { PATH: checkout, ...env }, hurry } };
};

test.each([
  ["https://github.com", "github.com", "https://api.github.com"],
  ["http://www.github.com", "github.com", "https://api.github.com"],
  ["https://acme.ghe.com", "acme.ghe.com", "https://api.acme.ghe.com"],
  ["https://notgithub.com", "notgithub.com", "https://notgithub.com/api/v3"],
  [`${SERVER}:8443`, "ghe.example.test:8443", `${SERVER}:8443/api/v3`],
])("%s is known to gh as %s, and has its API at %s", (address, name, api) => {
  expect(hostOf(address)).toMatchObject({ name, api });
});

describe("with no gh", () => {
  const all = { GH_TOKEN: "cloud", GITHUB_TOKEN: "job", GH_ENTERPRISE_TOKEN: "server" };

  test.each([
    ["https://github.com", all, "cloud"],
    ["https://acme.ghe.com", { ...all, GH_TOKEN: " " }, "job"],
    [SERVER, { ...all, GH_HOST: "GHE.example.test" }, "server"],
    [SERVER, { GITHUB_ENTERPRISE_TOKEN: "old\r\n", GH_REPO: "ghe.example.test/a/b" }, "old"],
    [SERVER, { GITHUB_TOKEN: "job", GITHUB_SERVER_URL: SERVER }, "job"],
  ])("%s takes its token from %o", async (address, env, token) => {
    expect(await tokenFor(siteAt(address, env))).toBe(token);
  });

  test("a host that nobody has named as a GitHub gets no token", async () => {
    const elsewhere = { ...all, GH_HOST: "other.test", GITHUB_SERVER_URL: "https://github.com" };
    await expect(tokenFor(siteAt(SERVER, elsewhere))).rejects.toMatchObject({ trouble: "auth" });
    expect(await tokenFor(siteAt(SERVER, elsewhere, true))).toBe("server");
  });
});

test("a gh from before `auth token` is asked for its setting", async () => {
  const bin = tempFolder();
  const script =
    '#!/bin/sh\n[ "$*" = "config get --host ghe.example.test oauth_token" ] && echo old';
  writeFileSync(join(bin, "gh"), script, { mode: 0o755 });
  expect(await tokenFor(siteAt(SERVER, { PATH: bin }))).toBe("old");
});

needs("gh").test("the real gh gives the login of that host alone, and no colours", async () => {
  const env = {
    PATH: process.env.PATH,
    HOME: tempFolder(),
    CLICOLOR_FORCE: "1",
    GH_FORCE_TTY: "1",
  };
  logInWithGh(env, "ghe.example.test", "stored");
  expect(await tokenFor(siteAt(SERVER, { ...env, GH_TOKEN: "cloud" }))).toBe("stored");
  const withVariable = { ...env, GH_ENTERPRISE_TOKEN: "server" };
  expect(await tokenFor(siteAt(SERVER, withVariable))).toBe("server");
  await expect(tokenFor(siteAt("https://other.test", withVariable))).rejects.toThrow(
    "gh auth login",
  );
});

test.each([
  [{ GH_REPO: "a/b" }, SERVER],
  [{ GH_REPO: "a/b", GH_HOST: "other.test" }, "https://other.test"],
  [{ GH_REPO: "other.test/a/b", GH_HOST: "third.test" }, "https://other.test"],
  [{ GH_REPO: "https://other.test/a/b.git" }, "https://other.test"],
  [{ GH_REPO: "git@other.test:a/b.git" }, "https://other.test"],
])("%o names the repository as it does for gh", async (env, address) => {
  expect(await chosenFor(siteAt(SERVER, env))).toEqual({ address, repository: "a/b" });
});

test("a GH_REPO that names no repository is refused", async () => {
  await expect(chosenFor(siteAt(SERVER, { GH_REPO: "project" }))).rejects.toThrow("OWNER/NAME");
});

test("pull requests lead to GH_REPO, else gh's default, else upstream, else origin", async () => {
  const checkout = makeCheckout();
  const { git, env, top } = checkout;
  const { github } = await addGitHub(checkout);
  const target = async () => {
    const forge = await forgeOf({ checkout: top, env, hurry }, {});
    await forge.issuesLabelled("any").catch(() => {});
    return [github.exchanges.at(-1).owner, forge.gitRemote];
  };
  const urlOf = (owner) => `${github.origin}/${owner}/project.git`;
  expect(await target()).toEqual(["owner", "origin"]);
  git("remote", "add", "upstream", urlOf("parent"));
  expect(await target()).toEqual(["parent", "upstream"]);
  git("config", "remote.origin.gh-resolved", "base");
  expect(await target()).toEqual(["owner", "origin"]);
  git("config", "remote.origin.gh-resolved", "default/project");
  expect(await target()).toEqual(["default", urlOf("default")]);
  env.GH_REPO = "named/project";
  expect(await target()).toEqual(["named", urlOf("named")]);
});

test("a remote may name the host by an alias of SSH's", async () => {
  const { git, env, top, root } = makeCheckout();
  writeFileSync(join(root, "ssh"), "#!/bin/sh\necho hostname ghe.example.test", { mode: 0o755 });
  git("remote", "add", "origin", "git@work:owner/project.git");
  const runner = { checkout: top, env: { ...env, GIT_SSH_COMMAND: join(root, "ssh") }, hurry };
  await expect(forgeOf(runner, {})).rejects.toThrow("gh auth login --hostname ghe.example.test");
});
