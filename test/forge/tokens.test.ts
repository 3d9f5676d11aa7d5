import { join } from "node:path";
import { expect } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { useGitea } from "../support/gitea.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, write } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";

const { describe, test } = needs("gitea", "bubblewrap");

describe("a run with a pull request", () => {
  const gitea = useGitea();

  test("shows the token to no agent, setup, check or MCP server, wherever it is kept", async () => {
    const scripts = { root: [] };
    const world = await makeLibrary(scripts);
    const { git, env, top, root } = world;
    const { url } = await gitea().host(world);
    const token = env.GITEA_TOKEN;
    const withToken = url.replace("://", `://owner:${token}@`);
    const files = `.netrc .config/gh/hosts.yml .config/glab-cli/config.yml .config/tea/config.yml
      .tea/tea.yml .local/share/forgejo-cli/keys.json .config/git/credentials logins glab/config.yml`;
    writeFiles(
      env.HOME,
      Object.fromEntries(files.split(/\s+/).map((name) => [name, `# ${token}`])),
    );
    writeFiles(top, { ".git/modules/a/b/HEAD": "", ".git/modules/a/b/config": withToken });
    writeFiles(env.HOME, { included: `[http "https://code.example"]\nextraHeader = A: ${token}` });
    git("remote", "set-url", "origin", withToken);
    git("config", "include.path", join(env.HOME, "included"));
    git("config", "--global", "credential.https://code.example.helper", "store --file ~/logins");
    git("config", "--global", `url.https://${token}@code.example/.insteadOf`, "code:");
    git("config", "--global", "alias.still", "!echo STILL-THERE");
    const variables = [
      "GH_TOKEN",
      "GITHUB_TOKEN",
      "GITLAB_TOKEN",
      "CI_JOB_TOKEN",
      "CI_REPOSITORY_URL",
    ];
    for (const name of variables) env[name] = token;
    env.GLAB_CONFIG_DIR = join(env.HOME, "glab");

    // It prints whatever looks like a token, and so holds none itself.
    const search = `{ env; git config --list; git still
      printf 'url=${url}\n' | git credential fill
      find ${env.HOME} ${top}/.git .git /proc/[0-9]*/environ -type f -exec cat {} +
    } 2>/dev/null | grep -aoE '[0-9a-f]{40}|STILL-THERE' | sort -u`;
    const notes = join(root, "notes");
    const server = { command: "sh", args: ["-c", `${search} >${notes}/mcp`], sandboxEnabled: true };
    const outside = { command: "sh", args: ["-c", `env >${notes}/outside`] };
    writeFiles(root, { "mcp.json": JSON.stringify({ mcpServers: { server, outside } }) });
    scripts.root.push(bash(`${search} >${notes}/agent`), write("a.txt", "one"));
    const { pr } = await world.run({
      pr: true,
      forge: "gitea",
      review: false,
      sandbox: "on",
      allow_path: [notes],
      setup: `${search} >${notes}/setup`,
      check: [`${search} >${notes}/check`],
      mcp_config: join(root, "mcp.json"),
    });

    expect(pr).toContain("/pulls/1");
    expect(world.read(join(notes, "outside"))).not.toContain(token);
    for (const name of ["agent", "setup", "check", "mcp"]) {
      expect(world.read(join(notes, name))).toContain("STILL-THERE");
      expect(world.read(join(notes, name))).not.toContain(token);
    }
  });
});
