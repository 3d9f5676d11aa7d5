// A copy that was prepared ahead must be as one that is made from nothing.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeCheckout } from "../support/checkout.ts";
import { openRun } from "./open-run.ts";

const MANY = Array.from({ length: 1000 }, (_, at) => [`lib/${at % 10}/${at}.txt`, `${at}\n`]);
const FILES = { ...Object.fromEntries(MANY), ".gitignore": "*.log\n", "old/only.txt": "x\n" };
const CHANGE = "echo new > lib/0/0.txt; rm -r old; mkdir new; echo y > new/a; chmod +x lib/1/1.txt";

/** Each thing in the folder with its kind and mode, each file's content, and what git makes of it. */
const DESCRIBE = `find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort
  find . -path ./.git -prune -o -type f -print0 | sort -z | xargs -0 cat | cksum
  git status --porcelain --ignored; git log --format=%H; cat .git/config; ls .git/hooks`;

const TAMPERINGS = {
  "nothing is done to it": ["true", true],
  "a file is changed, and its size and time put back": [
    "touch -r lib/2/2.txt ../time; echo 7 > lib/2/2.txt; touch -r ../time lib/2/2.txt",
    true,
  ],
  "files are removed, linked or made to run": [
    "rm lib/3/3.txt; ln -sf /etc/hostname lib/4/4.txt; chmod +x lib/5/5.txt",
    true,
  ],
  "an ignored file is added": ["echo planted > lib/0/a.log", false],
  "an empty folder is added": ["mkdir lib/0/empty", false],
  "a .git is added": ["mkdir -p .git/hooks; echo 'exit 0' > .git/hooks/pre-commit", false],
};

test("a prepared copy is moved only by its difference, and is as a new one whatever was done to it", async () => {
  const { repository, base, copy, sh, env } = await openRun(makeCheckout(FILES));
  const run = ({ directory }, script) =>
    execFileSync("bash", ["-ec", script], { cwd: directory, env, encoding: "utf8" });
  const commitAfter = async (script) => {
    await sh(script);
    return repository.commit(await copy.snapshot(), [base], "Work");
  };
  const candidate = await commitAfter(CHANGE);
  const converted = await commitAfter("echo '*.txt text eol=crlf' > .gitattributes");
  const cases = [
    ...Object.entries(TAMPERINGS).map(([name, rest]) => [name, candidate, ...rest]),
    ["the line ends change", converted, "true", false],
  ];
  const expected = new Map();
  for (const commit of [candidate, converted]) {
    const fresh = repository.copy("check/fresh");
    await fresh.create(commit);
    expected.set(commit, run(fresh, DESCRIBE));
  }
  const tryCase = async ([name, commit, tampering, isMoved], at) => {
    const prepared = repository.copy(`check/${at}`);
    await prepared.prepare(base);
    expect(await prepared.exists()).toBe(false);
    const writtenAt = () => statSync(join(prepared.directory, "lib/9/9.txt")).mtimeMs;
    const before = writtenAt();
    run(prepared, tampering);
    await prepared.create(commit);
    expect([name, run(prepared, DESCRIBE)]).toEqual([name, expected.get(commit)]);
    expect([name, writtenAt() === before]).toEqual([name, isMoved]);
    return prepared;
  };
  const [used] = await Promise.all(cases.map(tryCase));

  run(used, "echo left > a.log");
  await used.create(candidate);
  expect(run(used, DESCRIBE)).toBe(expected.get(candidate));
});
