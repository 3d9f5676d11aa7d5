import { join } from "node:path";
import { expect, test } from "vitest";
import { wordSkills } from "../../src/agent/prompts/skills.ts";
import { expand, skillCalled, slashCallIn } from "../../src/project/skills/expand.ts";
import { readSkills } from "../../src/project/skills/read.ts";
import { projectFolder } from "../support/project-folder.ts";

const link = (to) => ({ to });
const withFields = (fields, body = "Body.") => `---\n${fields}\n---\n${body}`;

/** The home folder is `../home`. */
async function read(committed, others = {}) {
  const checkout = projectFolder({ ...committed, ...others });
  const env = { HOME: join(checkout, "../home") };
  const all = await readSkills({ checkout, env, isCommitted: async (path) => path in committed });
  const ask = (text) => {
    const call = slashCallIn(text);
    const skill = call && skillCalled(call, all);
    return skill ? expand(skill, call, "there") : text;
  };
  return { all, ask };
}

test("of two with one name, the checkout's beats the user's, and a skill beats a command", async () => {
  const { ask } = await read(
    {
      ".claude/skills/a/SKILL.md": "SKILL",
      ".claude/commands/a.md": "no",
      ".agents/commands/b.md": "OURS",
    },
    { "../home/.claude/commands/b.md": "no", "../home/.config/muster/commands/c.md": "MINE" },
  );
  expect(["/a", "/b", "/C"].map((text) => ask(text).split("\n").at(-1))).toEqual([
    "SKILL",
    "OURS",
    "MINE",
  ]);
});

test("a subfolder is a namespace, and a short name serves where only one has it", async () => {
  const { ask } = await read({
    ".claude/commands/git/tidy.md": "TIDY",
    ".claude/commands/git/new.md": "GIT",
    ".claude/commands/web/new.md": "WEB",
    ".agents/skills/group/folder/SKILL.md": withFields("name: named", "NAMED"),
  });
  expect(ask("/web:new")).toContain("WEB");
  expect(ask("/tidy")).toContain("TIDY");
  expect(ask("/named")).toContain("NAMED");
  expect(ask("/folder")).toContain("NAMED");
  expect(() => ask("/new a b")).toThrow("/git:new, /web:new");
});

test("front matter that is missing or is not YAML loses no field", async () => {
  const fields =
    "description: Use when: asked\nargument-hint: [a] [b]\nDisable_Model_Invocation: True";
  const { all } = await read({
    ".claude/skills/a/SKILL.md": `\ufeff${withFields(fields).replaceAll("\n", "\r\n")}`,
    ".claude/skills/b/skill.md": "# Plain words\n\nBody.",
    ".claude/skills/c/SKILL.md": withFields(
      "description: >\n  Two\n  lines\nargument-hint: [file]",
    ),
    ".claude/skills/c/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
  });
  expect(all).toMatchObject([
    { description: "Use when: asked", argumentHint: "[a] [b]", isForAgents: false },
    { description: "Plain words", isForAgents: true },
    { description: "Two lines", argumentHint: "[file]", isForAgents: false },
  ]);
});

test.each([
  ["Mend $ARGUMENTS.", "a $1 $& b", "Mend a $1 $& b."],
  ["From $1 to $2, not $3", `"a b" it's`, "From a b to it's, not $3"],
  ["From $0 to $1", "a b", "From a to b"],
  ["Take $ARGUMENTS[1]", "a b", "Take b\n\nARGUMENTS: a b"],
  ["It costs $1.50 or $10", "a", "It costs $1.50 or $10\n\nARGUMENTS: a"],
  ["```\nawk '{print $1}'\n```", "a", "{print $1}"],
  [withFields("argument-hint: <pr>", "```\ngh pr view $1\n```"), "7", "gh pr view 7"],
  [withFields("arguments: [issue, to]", "$issue on $to in $HOME"), "7 main", "7 on main in $HOME"],
  [`Run \${CLAUDE_SKILL_DIR}/x.sh`, "", "Run there/x.sh"],
  ["State: !`git status`", "", "run each first"],
  ["Follow @docs/style.md", "", "read it"],
])("%j with %j expands to hold %j", async (file, given, expected) => {
  const { ask } = await read({ ".muster/commands/do.md": file });
  expect(ask(`/do ${given}`)).toContain(expected);
});

test("an expansion that passes 1 MiB is refused", async () => {
  const { ask } = await read({ ".muster/commands/do.md": "$ARGUMENTS ".repeat(10_000) });
  expect(() => ask(`/do ${"a".repeat(500_000)}`)).toThrow("over 1 MiB");
});

test("a slip is refused with the nearest names, and a sentence about a path goes through", async () => {
  const { ask } = await read({
    ".claude/commands/review.md": "R",
    ".claude/commands/lint.md": "L",
  });
  for (const text of ["/reveiw the last commit", "/nope", "/tools:nope all of it"])
    expect(() => ask(text)).toThrow(/The nearest: .*\/review/);
  for (const text of ["/usr/bin/env fails", "/login returns 500", "/review/1 is slow", "/* why */"])
    expect(ask(text)).toBe(text);
  expect(ask("/healthz hangs")).toBe("/healthz hangs");
});

test("with no command to mean, every ask that starts with a slash goes through", async () => {
  const { ask } = await read({});
  for (const text of ["/tmp", "/healthz hangs", "/users/:id is slow", "/v1:batch is slow"])
    expect(ask(text)).toBe(text);
});

test("a file that cannot be used stops only the ask that names it", async () => {
  const { ask } = await read(
    {
      ".claude/commands/good.md": "GOOD",
      ".claude/commands/open.md": "---\ndescription: a\nBody.",
      ".claude/commands/wide.md": Buffer.from("Body.", "utf16le"),
      ".claude/commands/empty.md": "",
      ".claude/skills/gone": link("nowhere"),
      ".claude/skills/quiet/SKILL.md": withFields("user-invocable: false"),
    },
    { "../home/.claude/commands/open.md": "Another." },
  );
  expect(ask("/good")).toContain("GOOD");
  expect(() => ask("/open")).toThrow(/open\.md.*has no end/);
  expect(() => ask("/wide")).toThrow("not UTF-8");
  expect(() => ask("/empty")).toThrow("is empty");
  expect(() => ask("/gone")).toThrow("link to nothing");
  expect(() => ask("/quiet")).toThrow("only for agents");
});

test("links are followed, but a committed one only to Markdown in the checkout", async () => {
  const { ask } = await read(
    {
      "common/inner/SKILL.md": "INNER",
      ".claude/skills/inner": link("../../common/inner"),
      ".claude/skills/loop": link("."),
      ".claude/skills/theirs": link("../../../away"),
      ".claude/commands/env.md": link("../../.env"),
    },
    { "../away/SKILL.md": "AWAY", ".env": "KEY", ".claude/skills/mine": link("../../../away") },
  );
  expect(ask("/inner")).toContain("INNER");
  expect(ask("/mine")).toContain("AWAY");
  expect(() => ask("/theirs")).toThrow("leads out of the checkout");
  expect(() => ask("/env")).toThrow("not Markdown");
});

const listed = (name, conventions = []) => ({
  name,
  description: "é".repeat(1000),
  path: `.claude/skills/${name}/SKILL.md`,
  conventions,
});

test.each([1, 20, 150, 2000])("a list of %i skills stays within 8,000 bytes", (count) => {
  const list = wordSkills(
    Array.from({ length: count }, (_, at) => listed(`s${at}`)),
    undefined,
  );
  expect(Buffer.byteLength(list)).toBeLessThanOrEqual(8000);
  const left = Number(/and (\d+) more$/.exec(list)?.[1] ?? 0);
  expect(list.match(/SKILL\.md/g).length + left).toBe(count);
  expect(left > 0).toBe(count === 2000);
});

test("another program is told only of the skills that it does not find itself", () => {
  const skills = [listed("a", ["claude"]), listed("b", ["agents"]), listed("c")];
  const told = (agent) =>
    wordSkills(skills, agent)
      .match(/(?<=^- )\w/gm)
      .join("");
  const agents = ["claude", "codex", "opencode", "pane:claude", "acp:other"];
  expect(agents.map(told)).toEqual(["bc", "ac", "c", "bc", "abc"]);
});
