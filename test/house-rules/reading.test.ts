import { join } from "node:path";
import { expect, test } from "vitest";
import { readHouseRules } from "../../src/project/house-rules.ts";
import { parseRuleFile } from "../../src/project/rule-file.ts";
import { isForAllPaths, rulesFor } from "../../src/project/rule-scopes.ts";
import { projectFolder } from "../support/project-folder.ts";

const link = (to) => ({ to });

/** The home folder is `../home`. */
async function read(committed, others = {}) {
  const checkout = projectFolder({ ...committed, ...others });
  const { rules, notices } = await readHouseRules({
    checkout,
    env: { HOME: join(checkout, "../home") },
    tracked: Object.keys(committed),
    untracked: Object.keys(others).filter((name) => !name.startsWith("../")),
  });
  const texts = (some) => some.map(({ text }) => text);
  const scoped = rules.filter((rule) => !isForAllPaths(rule));
  const at = (path) => texts(rulesFor(scoped, [path]));
  return { always: texts(rules.filter(isForAllPaths)), at, notices };
}

test("the user's rules come first, then the project's, then the person's local ones", async () => {
  const { always } = await read(
    {
      "AGENTS.md": "agents",
      "CLAUDE.md": "no",
      ".claude/CLAUDE.md": "dot",
      ".claude/rules/a/b.md": "b",
    },
    {
      "CLAUDE.local.md": "local",
      "../home/.codex/AGENTS.md": "codex",
      "../home/.claude/CLAUDE.md": "claude",
      "../home/.claude/rules/mine.md": "mine",
    },
  );
  expect(always).toEqual(["codex", "claude", "mine", "agents", "dot", "b", "local"]);
});

test("a user's file for Muster takes the place of those for other programs", async () => {
  const home = { "../home/.config/muster/AGENTS.md": "own", "../home/.claude/CLAUDE.md": "no" };
  expect((await read({}, home)).always).toEqual(["own"]);
});

test("an override beats AGENTS.md, and an empty file gives way to the next", async () => {
  expect((await read({ "AGENTS.md": "no", "AGENTS.override.md": "a" })).always).toEqual(["a"]);
  expect((await read({ "AGENTS.md": "", "claude.md": "b" })).always).toEqual(["b"]);
});

test("a folder's rules, and what they import, are for that folder alone", async () => {
  const { always, at } = await read({
    "lib/AGENTS.md": "lib @../common.md",
    "lib/[id]/CLAUDE.md": "deep",
    "app/.claude/rules/css.md": "---\npaths: styles/*.css\n---\ncss @../../../common.md",
    "common.md": "common",
    "docs/agents.md": "a page of the manual",
  });
  expect(always).toEqual([]);
  expect(at("lib/[id]/a.js").sort()).toEqual(["common", "deep", "lib @../common.md"]);
  expect(at("app/styles/a.css")).toEqual(["css @../../../common.md", "common"]);
  expect(["library/a.js", "styles/a.css", "docs/a.md"].flatMap(at)).toEqual([]);
});

test.each([
  "paths:\n  - \"src/**/*.{ts,tsx}\"\n  - '**/*.sql' # queries",
  "description: Types: strict\npaths:\n- src/**/*.{ts,tsx}\n\n- **/*.sql\nother: x",
  "paths: src/**/*.{ts,tsx}, *.sql",
  'Paths: "./src/**/*.{ts,tsx},**/*.sql"',
  'paths: [\n  "{src,gen}/",\n  "*.sql",\n  "!*.js"\n]',
])("a rule is scoped by %j", async (head) => {
  const source = `\uFEFF---\n${head}\n---\n\nscoped\n`.replaceAll("\n", "\r\n");
  const { always, at } = await read({ ".claude/rules/a.md": source });
  expect(["src/a/b.tsx", "db/a.sql"].map(at)).toEqual([["scoped"], ["scoped"]]);
  expect([always, at("src/a.js"), at("lib/a.ts")]).toEqual([[], [], []]);
});

test("an import is a word that starts with @, outside code and comments", () => {
  const text = [
    "@a.md and (@b.md), **@c.md**. See @d.md#part, or @my\\ notes.md!",
    "Write to me@no.md, not `@no.md` or `` ` @no.md ``. <!-- @no.md -->",
    "````md\n```\n@no.md\n```\n````",
    "  ~~~\n  @no.md\n  ~~~",
    "- @e.md",
  ].join("\n");
  expect(parseRuleFile(text).mentions).toEqual([
    "a.md",
    "b.md",
    "c.md",
    "d.md",
    "my notes.md",
    "e.md",
  ]);
});

test("a package's name, a folder and an image are no imports, and a missing file is named", async () => {
  const text = "Use @types/node, @/components and @src. See @logo.png and @docs/gone.md";
  const files = { "CLAUDE.md": text, "src/a.js": "", "logo.png": Buffer.from([0x89]) };
  const { always, notices } = await read(files);
  expect(always).toEqual([text]);
  expect(notices).toEqual([expect.stringMatching(/@docs\/gone.md in CLAUDE.md.*no such file/)]);
});

test("imports start from their own file, come once in a cycle, and stop five deep", async () => {
  const chain = [1, 2, 3, 4, 5, 6].map((n) => [`d/${n}.md`, `${n} @${n + 1}.md @../CLAUDE.md`]);
  const { always, notices } = await read({
    "CLAUDE.md": "0 @d/1.md",
    ...Object.fromEntries(chain),
  });
  expect(always.map((text) => text[0]).join("")).toBe("012345");
  expect(notices).toEqual([expect.stringMatching(/@6.md in d\/5.md.*5 files deep/)]);
});

const PRIVATE = {
  "../home/key": "KEY",
  "../home/CLAUDE.md": "KEY",
  ".env": "KEY",
  ".git/config": "KEY",
};

test.each(["~/key", "../home/key", "../home/CLAUDE.md", ".env", ".git/config", "a.md", "out/key"])(
  "a committed file cannot import %s",
  async (path) => {
    const lures = { "a.md": link("../home/key"), out: link("../home"), ".ENV": "" };
    const { always, notices } = await read({ "CLAUDE.md": `@${path}`, ...lures }, PRIVATE);
    expect(always).toEqual([`@${path}`]);
    expect(notices).toEqual([expect.stringContaining("only committed files")]);
  },
);

test.each([
  { "AGENTS.md": link("../home/key") },
  { "lib/CLAUDE.md": link("../.env") },
  { "CLAUDE.local.md": link("../home/key") },
  { ".claude": link("../home") },
  { ".claude/rules": link("../../home") },
])("the committed link %j is an error", async (files) => {
  await expect(read(files, PRIVATE)).rejects.toThrow(/leads to .*only committed files/);
});

test("the person's own files may lead anywhere, and lend that to no committed file", async () => {
  const { always } = await read(
    { "team.md": "team @~/key" },
    {
      ...PRIVATE,
      "CLAUDE.local.md": "@~/mine.txt @team.md",
      "../home/mine.txt": "mine",
      ".claude/rules/shared": link("../../../home/shared"),
      "../home/shared/a.md": "shared",
      "../home/shared/loop": link("."),
    },
  );
  expect(always).toEqual(["shared", "@~/mine.txt @team.md", "mine", "team @~/key"]);
});

test("an import that is too large is passed over, with a notice", async () => {
  const files = { "CLAUDE.md": "See @yarn.lock", "yarn.lock": "x".repeat(2 ** 18 + 1) };
  const { always, notices } = await read(files);
  expect(always).toEqual(["See @yarn.lock"]);
  expect(notices).toEqual([expect.stringContaining("larger than 256 KiB")]);
});

const many = Array.from({ length: 17 }, (_, n) => [`d${n}/AGENTS.md`, "x".repeat(250_000)]);

test.each([
  [/lib\/AGENTS.md is not UTF-8/, { "lib/AGENTS.md": Buffer.from("é", "latin1") }],
  [/a.md is not UTF-8/, { "CLAUDE.md": "@a.md", "a.md": Buffer.from("a", "utf16le") }],
  [/AGENTS.md: there is no such file/, { "AGENTS.md": link("gone.md") }],
  [/a.md: it is larger than 256 KiB/, { ".claude/rules/a.md": "x".repeat(2 ** 18 + 1) }],
  [/house rules pass 5000 files or 4 MiB/, Object.fromEntries(many)],
])("rules that cannot be read are the error %s", async (words, files) => {
  await expect(read(files)).rejects.toThrow(words);
});
