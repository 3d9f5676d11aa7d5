import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, vi } from "vitest";
import { freePort } from "./free-port.ts";

const USERS = ["owner", "colleague", "stranger"];
const PASSWORD = "only-for-tests-1A";

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

/** One server for the tests of the enclosing suite. Gives a way to get at it. */
export function useGitea(options = {}) {
  let server: Gitea;
  beforeAll(async () => {
    server = await startGitea(options);
  }, 180_000);
  afterAll(() => server?.stop());
  return () => server;
}

/** A throwaway Gitea on loopback. With `ssh` it also runs its own SSH server. */
export async function startGitea({ ssh = false, subpath = "" } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "muster-gitea-"));
  const [port, sshPort] = await Promise.all([freePort(), ssh ? freePort() : undefined]);
  const address = `http://127.0.0.1:${port}${subpath}`;
  const config = ["--config", join(folder, "app.ini")];
  writeFileSync(config[1], settingsOf({ folder, address, port, sshPort }));
  const env = { PATH: process.env.PATH, HOME: folder, USER: userInfo().username };
  const gitea = (...args) =>
    promisify(execFile)("gitea", [...config, ...args], { cwd: folder, env });

  const server = spawn("gitea", [...config, "web"], { cwd: folder, env, stdio: "ignore" });
  const ended = once(server, "exit");
  const stop = async () => {
    server.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  };
  const tokens: Record<string, string> = {};

  /** Calls the API as that user, and throws unless it succeeds. */
  async function request(user, method, path, body = undefined) {
    const isJson = body !== undefined && !(body instanceof FormData);
    const login = tokens[user] ? `token ${tokens[user]}` : `Basic ${btoa(`${user}:${PASSWORD}`)}`;
    const response = await fetch(`${address}/api/v1${path}`, {
      method,
      headers: { authorization: login, ...(isJson && { "content-type": "application/json" }) },
      body: isJson ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text === "" ? undefined : JSON.parse(text);
  }

  let made = 0;
  /** A token of that user's, with only these scopes. */
  async function newToken(user, scopes) {
    const response = await fetch(`${address}/api/v1/users/${user}/tokens`, {
      method: "POST",
      headers: {
        authorization: `Basic ${btoa(`${user}:${PASSWORD}`)}`,
        "content-type": "application/json",
      },
      body: JSON.stringify({ name: `token-${++made}`, scopes }),
    });
    return (await response.json()).sha1;
  }

  try {
    const answers = () => fetch(`${address}/api/healthz`).then(Boolean, () => false);
    await vi.waitUntil(() => server.exitCode !== null || answers(), { timeout: 150_000 });
    // Each start of the program is slow, so the first user makes the others.
    const flags = ["--admin", "--username", "admin", "--email", "admin@example.com"];
    await gitea("admin", "user", "create", ...flags, "--password", PASSWORD);
    for (const username of USERS) {
      const account = { username, email: `${username}@example.com`, password: PASSWORD };
      await request("admin", "POST", "/admin/users", { ...account, must_change_password: false });
      tokens[username] = await newToken(username, ["all"]);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  function repositoryAt(path) {
    const api = (user, method, rest = "", body = undefined) =>
      request(user, method, `/repos/${path}${rest}`, body);
    const fileAt = (ref, name) =>
      api("owner", "GET", `/contents/${name}?ref=${encodeURIComponent(ref)}`).catch(() => {});
    return {
      path,
      url: `${address}/${path}.git`,
      api,
      async textAt(ref, name) {
        const file = await fileAt(ref, name);
        return file && Buffer.from(file.content, "base64").toString();
      },
      /** Writes a file on a branch, which starts from `main` if it is new. Gives the commit. */
      async commit(user, branch, name, text) {
        const isNew = await api(user, "GET", `/branches/${encodeURIComponent(branch)}`).then(
          () => false,
          () => true,
        );
        const old = await fileAt(isNew ? "main" : branch, name);
        const { commit } = await api(user, old ? "PUT" : "POST", `/contents/${name}`, {
          ...(isNew ? { branch: "main", new_branch: branch } : { branch }),
          content: Buffer.from(text).toString("base64"),
          sha: old?.sha,
        });
        return commit.sha;
      },
      async fork(user) {
        return repositoryAt((await api(user, "POST", "/forks", {})).full_name);
      },
    };
  }

  /** One of `owner`'s, to which `colleague` may write. It has a README unless `auto_init` is off. */
  async function newRepository(options = {}) {
    const fields = { name: `project-${++made}`, default_branch: "main", auto_init: true };
    const { full_name } = await request("owner", "POST", "/user/repos", { ...fields, ...options });
    const repository = repositoryAt(full_name);
    await repository.api("owner", "PUT", "/collaborators/colleague", { permission: "write" });
    return repository;
  }

  /** Lets git push as that user in a checkout of `makeCheckout`, and gives Muster their token. */
  function logIn({ git, env }, user = "owner") {
    const login = `http://${user}:${tokens[user]}@127.0.0.1%3a${port}\n`;
    writeFileSync(join(env.HOME, ".git-credentials"), login);
    git("config", "--global", "credential.helper", "store");
    env.GITEA_TOKEN = tokens[user];
  }

  /** Pushes such a checkout to a new repository as `origin`, and logs it in as `owner`. */
  async function host(checkout, options = {}) {
    const repository = await newRepository({ auto_init: false, ...options });
    logIn(checkout);
    checkout.git("remote", "add", "origin", repository.url);
    checkout.git("push", "-qu", "origin", "main");
    await vi.waitUntil(async () => !(await repository.api("owner", "GET")).empty, {
      timeout: 60_000,
    });
    return repository;
  }

  return { address, sshPort, tokens, request, newToken, newRepository, logIn, host, stop };
}

function settingsOf({ folder, address, port, sshPort }) {
  const sections = {
    DEFAULT: { RUN_MODE: "prod", WORK_PATH: folder, I_AM_BEING_UNSAFE_RUNNING_AS_ROOT: true },
    server: {
      HTTP_ADDR: "127.0.0.1",
      HTTP_PORT: port,
      ROOT_URL: `${address}/`,
      LOCAL_ROOT_URL: `${address}/`,
      USE_SUB_URL_PATH: true,
      OFFLINE_MODE: true,
      DISABLE_SSH: sshPort === undefined,
      START_SSH_SERVER: sshPort !== undefined,
      BUILTIN_SSH_SERVER_USER: "git",
      SSH_LISTEN_HOST: "127.0.0.1",
      SSH_LISTEN_PORT: sshPort ?? 22,
    },
    database: { DB_TYPE: "sqlite3", PATH: join(folder, "gitea.db"), SQLITE_JOURNAL_MODE: "WAL" },
    // The usual hash takes a tenth of a second for each request that has a password.
    security: { INSTALL_LOCK: true, PASSWORD_HASH_ALGO: "pbkdf2$2$50" },
    // Small pages, so that a short list is a long one.
    api: { MAX_RESPONSE_ITEMS: 10, DEFAULT_PAGING_NUM: 10 },
    queue: { TYPE: "channel" },
    cron: { ENABLED: false },
    "cron.update_checker": { ENABLED: false },
    log: { LEVEL: "Error" },
  };
  return Object.entries(sections)
    .flatMap(([name, keys]) => [`[${name}]`, ...Object.entries(keys).map((pair) => pair.join("="))])
    .join("\n");
}
