import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openShell, withAndWithoutSandbox } from "./setup.ts";

const ok = (output) => ({ exit: 0, output, ending: "exited" });

withAndWithoutSandbox((openShell) => {
  test("commands share one bash and none of its state", async () => {
    const { run, directory } = openShell();
    const first = await run("echo $$; cd /; export A=1; B=2; f() { :; }; set -eu; umask 777");
    expect(await run('echo $$; pwd; false; echo "[$A$B$(type -t f)$#]"')).toEqual(
      ok(`${first.output}${directory}\n[0]\n`),
    );
  });

  test("input is empty, and both outputs are one real pipe", async () => {
    const { run } = openShell();
    const text = "cat; echo a; echo b >/dev/stderr; echo c >/dev/stdout; test -p /dev/stdout";
    expect(await run(text)).toEqual(ok("a\nb\nc\n"));
  });

  test.each([
    ["if true", 2, /syntax error/],
    ["echo 'open", 2, /unexpected EOF/],
    ["echo a\nno-such-program", 127, /line 2: no-such-program/],
    ["echo a; exit 37", 37, /^a\n$/],
    ["exec echo a", 0, /^a\n$/],
    ["exec >&- 2>&-; exit 3", 3, /^$/],
    ["set -e; false; echo a", 1, /^$/],
    ["echo a; kill $$; sleep 60", 143, /^a\n/],
    ["kill -9 $$; while :; do :; done", 137, /^$/],
    ["trap 'kill 0' EXIT; echo a", 143, /^a\n$/],
    ["echo exited 5; echo exited 6 >&3", 1, /^exited 5\n.*Bad file descriptor/],
    ["break 2>/dev/null; echo a", 0, /^a\n$/],
    ["printf 'a\\0b\\377'", 0, /^a␀b\uFFFD$/],
    ["echo a\0b", 2, /NUL/],
    ["yes | head -1", 0, /^y\n$/],
    ["", 0, /^$/],
  ])("%j has a plain result, and the next command is unharmed", async (text, exit, output) => {
    const { run } = openShell();
    expect(await run(text)).toEqual({
      exit,
      output: expect.stringMatching(output),
      ending: "exited",
    });
    expect(await run("echo next")).toEqual(ok("next\n"));
  });

  test("a command of a megabyte arrives whole", async () => {
    const { run } = openShell({ env: { LANG: "C.UTF-8" } });
    const result = await run(`wc -c <<'END'\n${"é\\$ ".repeat(200_000)}\nEND`);
    expect(Number(result.output)).toBe(1_000_001);
  });

  test("commands that are asked for together run in order", async () => {
    const { run } = openShell();
    const results = await Promise.all([run("sleep 0.05; echo a | tee f"), run("cat f f")]);
    expect(results).toEqual([ok("a\n"), ok("a\na\n")]);
  });

  test("a workspace and an output folder that are made anew are used", async () => {
    const { run, directory, outputDirectory } = openShell();
    await run("touch old");
    for (const folder of [directory, outputDirectory]) rmSync(folder, { recursive: true });
    expect(await run("echo ran")).toMatchObject({
      exit: 1,
      output: expect.stringMatching(/No such file/),
    });
    mkdirSync(directory);
    expect(await run("touch new; ls")).toEqual(ok("new\n"));
  });

  test("start-up files are not read", async () => {
    const { run, home } = openShell({ env: { BASH_ENV: "$HOME/.bashrc", SSH_CLIENT: "x" } });
    writeFileSync(join(home, ".bashrc"), "export WAS_READ=yes");
    expect(await run("echo $WAS_READ")).toEqual(ok("\n"));
  });

  test("keys, the store and git's own variables are withheld, from bash itself too", async () => {
    const withheld = `OPENAI_API_KEY GH_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD DB_PASS MYSQL_PWD
    npm_config__authToken MUSTER_HOME MUSTER_DATABASE_URL GIT_DIR GIT_INDEX_FILE GIT_CONFIG_COUNT`;
    const ordinary = "JAVA_HOME GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM KEYBOARD NPM_TOKEN";
    const setTo = (names, value) => Object.fromEntries(names.split(/\s+/).map((n) => [n, value]));
    const { run } = openShell({
      env: { ...setTo(withheld, "hidden"), ...setTo(ordinary, "shown"), GIT_PAGER: "less" },
      passEnv: ["NPM_TOKEN"],
      variables: { TASK_TOKEN: "shown" },
    });
    const { output } = await run("env; tr '\\0' '\\n' </proc/$$/environ");
    expect(output).not.toContain("hidden");
    for (const name of [...ordinary.split(" "), "TASK_TOKEN"]) {
      expect(output).toContain(`${name}=shown`);
    }
    expect(output).toContain("GIT_PAGER=cat");
  });
});

test("a missing bash is named", async () => {
  const { run } = openShell({ env: { PATH: "/no/such/folder" } });
  await expect(run("true")).rejects.toThrow(/Could not start bash/);
});

test("paths are located from the workspace, the home folder and through symlinks", async () => {
  const { shell, directory, home } = openShell();
  symlinkSync("../../absent/target", join(directory, "link"));
  symlinkSync("absent/../loop", join(directory, "loop"));
  expect(await shell.locate("a/b", "write")).toBe(join(directory, "a/b"));
  expect(await shell.locate("~/a", "read")).toBe(join(home, "a"));
  expect(await shell.locate("~a", "read")).toBe(join(directory, "~a"));
  expect(await shell.locate("link", "write")).toBe(join(home, "absent/target"));
  await expect(shell.locate("loop", "write")).rejects.toThrow(/loop/);
});
