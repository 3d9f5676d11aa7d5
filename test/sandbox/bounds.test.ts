import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openShell } from "../shell/setup.ts";
import { needs } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const { test } = needs("bubblewrap");
const open = (options = {}) => openShell({ sandbox: "on", ...options });

function put(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

test("commands and file tools agree on what may be read and written, through symlinks too", async () => {
  const [home, allowed] = [tempFolder(), tempFolder()];
  const { run, shell, directory } = open({ home, writable: [allowed] });
  const rights = {
    [join(directory, "own")]: "read write",
    [join(allowed, "file")]: "read write",
    [join(home, "notes")]: "read",
    [join(home, "state/outputs/long.log")]: "read",
    [join(home, "state/git/objects/pack")]: "read",
    [join(home, "state/store.db")]: "",
    [join(home, "state/other-task/file")]: "",
    [join(home, ".ssh/id")]: "",
    [join(home, ".netrc")]: "",
    [join(home, ".config/gh/hosts.yml")]: "",
    [join(home, "dotfiles/aws/credentials")]: "",
  };
  symlinkSync("dotfiles/aws", join(home, ".aws"));
  put("/", Object.fromEntries(Object.keys(rights).map((path) => [path, "text"])));
  for (const [index, [path, expected]] of Object.entries(rights).entries()) {
    symlinkSync(path, join(directory, `link${index}`));
    for (const name of [path, `link${index}`]) {
      const quoted = `"${name.replace("$", "\\$")}"`;
      const text = `exec 2>/dev/null; grep -q text ${quoted} && echo read; : >>${quoted} && echo write`;
      const byBash = (await run(text)).output.trim().replace("\n", " ");
      const may = (access) =>
        shell.locate(name, access).then(
          () => access,
          () => "",
        );
      const byTools = `${await may("read")} ${await may("write")}`.trim();
      expect({ name, byBash, byTools }).toEqual({ name, byBash: expected, byTools: expected });
    }
  }
});

test("the file tools do not see the supervisor's own process, and name a loop of links", async () => {
  const { shell, run } = open();
  await expect(shell.locate("/proc/self/status", "read")).rejects.toThrow(/hidden by the sandbox/);
  await run("ln -s loop loop");
  await expect(shell.locate("loop", "read")).rejects.toThrow(/loop of symbolic links/);
});

test("the temp folder is private, the same to bash and the tools, and goes with the shell", async () => {
  const elsewhere = tempFolder();
  const { run, shell } = open({ env: { TMPDIR: elsewhere } });
  const made = await run(`echo a >$TMPDIR/a && ln -s /tmp/a link && mktemp -p /var/tmp`);
  expect(made.exit).toBe(0);
  const file = await shell.locate("link", "read");
  expect(readFileSync(file, "utf8")).toBe("a\n");
  writeFileSync(await shell.locate("/tmp/b", "write"), "b\n");
  await run("kill -9 $$");
  expect((await run("cat /tmp/a /tmp/b")).output).toBe("a\nb\n");
  expect((await open().run("test -e /tmp/a")).exit).toBe(1);
  await shell.close();
  expect([existsSync(file), readdirSync(elsewhere)]).toEqual([false, []]);
});

test("a home that is reached through a symlink in the temp folder works", async () => {
  const link = join(tempFolder(), "link");
  symlinkSync(tempFolder(), link);
  const { run, shell } = open({ home: link });
  await run("echo a >file; kill -9 $$");
  expect((await run("cat file")).output).toBe("a\n");
  expect(readFileSync(await shell.locate("file", "read"), "utf8")).toBe("a\n");
});

test("the host's sockets are out of reach, unless their folder is allowed", async () => {
  const home = tempFolder();
  const paths = ["agent", "runtime/bus", ".docker/socket", "ordinary"].map((name) =>
    join(home, name),
  );
  for (const path of paths) {
    mkdirSync(dirname(path), { recursive: true });
    const server = createServer((socket) => socket.end()).listen(path);
    onTestFinished(() => void server.close());
    await once(server, "listening");
  }
  const env = { SSH_AUTH_SOCK: paths[0], XDG_RUNTIME_DIR: join(home, "runtime") };
  const reached = async (writable) => {
    const connect = `net.connect(p, () => console.log(path.basename(p))).on("error", () => {})`;
    const text = `node -e 'for (const p of process.argv.slice(1)) ${connect}' ${paths.join(" ")}`;
    return (await open({ home, env, writable }).run(`${text} | sort | xargs`)).output;
  };
  expect(await reached([])).toBe("ordinary\n");
  expect(await reached([join(home, ".docker")])).toBe("ordinary socket\n");
});

test("container engines' sockets are hidden, on WSL too, and so are the Windows home's keys", async () => {
  const home = tempFolder();
  const hidden = [
    ".local/share/containers/podman/machine/qemu/podman.sock",
    ".config/colima/default/docker.sock",
    "Library/Containers/com.docker.docker/Data/docker.raw.sock",
    "drives/wsl/docker-desktop/shared-sockets/guest-services/docker.proxy.sock",
    "drives/wsl/rancher-desktop/run/docker.sock",
    "drives/wslg/runtime-dir/podman/podman.sock",
    "drives/c/Users/Ann Lee/.ssh/id",
    "drives/c/Users/Ann Lee/.config/gh/hosts.yml",
    "drives/c/Users/Ann Lee/AppData/Roaming/GitHub CLI/hosts.yml",
  ];
  const programs = "drives/c/Users/Ann Lee/AppData/Local/Programs/bin";
  const shown = [`${programs}/code`, "drives/c/Users/Ann Lee/notes", "drives/wsl/resolv.conf"];
  put(home, Object.fromEntries([...hidden, ...shown].map((path) => [path, "text"])));
  const PATH = `${process.env.PATH}:${home}/drives/c/WINDOWS/system32:${home}/${programs}`;
  const { run, shell } = open({ home, env: { PATH } });

  const { output } = await run("cd && find .local .config Library drives -type f");

  expect(output.trim().split("\n").sort()).toEqual(shown.sort());
  for (const path of hidden)
    await expect(shell.locate(`~/${path}`, "read")).rejects.toThrow("hidden");
});

test("no process in it has a key or a capability, and names resolve", async () => {
  const { run } = open({ env: { SOME_API_KEY: "dummy-key" } });
  expect((await run("cat /proc/[0-9]*/{environ,cmdline}")).output).not.toContain("dummy-key");
  expect((await run("grep CapEff /proc/self/status")).output).toMatch(/\t0+\n$/);
  expect((await run("getent hosts localhost")).exit).toBe(0);
  expect((await run("cat /etc/resolv.conf")).output).toBe(readFileSync("/etc/resolv.conf", "utf8"));
});

test("npm keeps its registry and loses its keys", async () => {
  const { run, home } = open();
  put(home, { ".npmrc": "registry=http://me:pw@localhost/\r\n//localhost/:_authToken=dummy\r\n" });
  expect((await run("cat ~/.npmrc")).output.trim()).toBe("registry=http://localhost/");
});

test("a package cache lasts, and a check does not get a worker's", async () => {
  const home = tempFolder();
  const worker = open({ home, env: { NPM_CONFIG_CACHE: home } });
  await worker.run('mkdir "$npm_config_cache" && touch "$npm_config_cache/left$NPM_CONFIG_CACHE"');
  await worker.shell.close();
  const look = (cache) => open({ home, cache }).run(`find ${home}/state -name left | wc -l`);
  expect([(await look("work")).output, (await look("check")).output]).toEqual(["1\n", "0\n"]);
});
