import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { forgeOf } from "../../src/forge/forges.ts";
import { locationOf } from "../../src/forge/remotes.ts";
import { loadSettings } from "../../src/settings/layers.ts";
import { makeCheckout, writeFiles } from "../support/checkout.ts";
import { needs } from "../support/needs.ts";

// Each client gives back where it was sent, so that no host is asked.
vi.mock("../../src/forge/github/github.ts", () => clientOf("github"));
vi.mock("../../src/forge/gitlab/gitlab.ts", () => clientOf("gitlab"));
vi.mock("../../src/forge/gitea/gitea.ts", () => clientOf("gitea"));
function clientOf(forge) {
  return { connect: (site) => ({ ...site, forge }), chosenFor: undefined, parentOf: undefined };
}

function setUp() {
  const checkout = makeCheckout();
  const { signal: hurry } = new AbortController();
  const siteOf = (settings = {}, env = {}) =>
    forgeOf({ checkout: checkout.top, env: { ...checkout.env, ...env }, hurry }, settings);
  const siteAt = async (url, settings = {}, env = {}) => {
    checkout.git("config", "remote.origin.url", url);
    const { forge, address, repository } = await siteOf(settings, env);
    return `${forge} ${address} ${repository}`;
  };
  return { ...checkout, siteOf, siteAt };
}

test.each([
  ["https://me:secret@Example.com:3000/a/b.git/", "https://example.com:3000", "a/b"],
  ["ssh://git@example.com:2222/a/b/c.git", "https://example.com", "a/b/c"],
  ["git@example.com:a/b", "https://example.com", "a/b"],
  ["example.com:/a/b.git", "https://example.com", "a/b"],
  ["git@[::1]:a/b.git", "https://[::1]", "a/b"],
  ["/srv/a:b/c.git", undefined, undefined],
  ["file:///srv/a/b.git", undefined, undefined],
])("the remote %s is at %s", (url, origin, path) => {
  expect([locationOf(url)?.origin, locationOf(url)?.path]).toEqual([origin, path]);
});

test("the remote's host, the settings and the variables choose the forge and its address", async () => {
  const { siteAt } = setUp();
  expect([
    await siteAt("https://gitlab.com/group/sub/name.git"),
    await siteAt("https://codeberg.org/a/b"),
    await siteAt("https://code.example/a/b"),
    await siteAt("http://code.example:3000/git/a/b.git", { forge: "gitea" }),
    await siteAt("https://code.example/lab/g/s/n", {}, { GITLAB_HOST: "code.example/lab" }),
    await siteAt("ssh://git@ssh.example:22/a/b", {
      forge: "gitea",
      forge_url: "http://web.example/api/v1/",
    }),
    await siteAt("ssh://git@ssh.github.com:443/a/b"),
  ]).toEqual([
    "gitlab https://gitlab.com group/sub/name",
    "gitea https://codeberg.org a/b",
    "github https://code.example a/b",
    "gitea http://code.example:3000/git a/b",
    "gitlab https://code.example/lab g/s/n",
    "gitea http://web.example a/b",
    "github https://github.com a/b",
  ]);
});

test("a token is not sent to a host that it is not for", async () => {
  const { siteAt, top, env, write } = setUp();
  await expect(siteAt("https://gitlab.example/a/b")).rejects.toThrow("--forge gitlab");
  await expect(siteAt("https://github.com/a/b", { forge: "gitea" })).rejects.toThrow(
    "--forge github",
  );
  await expect(
    siteAt("https://gitlab.com/a/b", {}, { GITLAB_HOST: "code.example" }),
  ).rejects.toThrow("Your GitLab is at code.example");
  for (const line of ['forge = "gitea"', 'forge_url = "https://code.example"']) {
    write({ "muster.toml": line });
    await expect(loadSettings({ given: {}, checkout: top, env })).rejects.toThrow(/only you may/);
  }
});

test("insteadOf is followed to a host, and a web address is kept over SSH or a mirror", async () => {
  const { siteAt, git } = setUp();
  git("config", "url.https://gitlab.com/.insteadOf", "lab:");
  git("config", "url./srv/mirror/.insteadOf", "https://code.example:8443/");
  expect(await siteAt("lab:a/b")).toBe("gitlab https://gitlab.com a/b");
  expect(await siteAt("https://code.example:8443/a/b")).toBe(
    "github https://code.example:8443 a/b",
  );
  await expect(siteAt("/srv/a/b.git")).rejects.toThrow("is on no forge");
});

needs("ssh-keygen").test("an SSH alias stands for its host", async () => {
  const { siteAt, git, root } = setUp();
  writeFiles(root, { config: "Host Work\n  HostName gitlab.com\n" });
  git("config", "core.sshCommand", `ssh -F ${join(root, "config")}`);
  expect(await siteAt("git@Work:a/b.git")).toBe("gitlab https://gitlab.com a/b");
});

test("a fork is pushed to and its upstream is led to, unless that is on another host", async () => {
  const { siteOf, git } = setUp();
  git("remote", "add", "origin", "https://github.com/me/b");
  git("remote", "add", "upstream", "https://github.com/them/b");
  git("config", "branch.main.remote", "upstream");
  const fromFork = { pushedRepository: "me/b", repository: "them/b", gitRemote: "upstream" };
  expect(await siteOf()).toMatchObject(fromFork);
  git("config", "remote.origin.gh-resolved", "base");
  expect(await siteOf()).toMatchObject({ repository: "me/b", gitRemote: "origin" });

  git("config", "--unset", "remote.origin.gh-resolved");
  git("config", "remote.pushDefault", "origin");
  git("remote", "set-url", "upstream", "https://gitlab.com/them/b");
  expect(await siteOf()).toMatchObject({ repository: "me/b", gitRemote: "origin" });
});
