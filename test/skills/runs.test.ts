import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { skillsForRun } from "../../src/operations/skills.ts";
import { makeCheckout, writeFiles } from "../support/checkout.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, call, write } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";

const FILES = {
  ".gitignore": "ignored\n",
  ".claude/skills/kept/SKILL.md": "---\ndescription: WHEN-KEPT\n---\nKEPT-BODY",
  ".claude/skills/edited/SKILL.md": "Old.",
  ".claude/skills/manual/SKILL.md": "---\ndisable-model-invocation: true\n---\nBy hand.",
  ".claude/commands/mend.md": "Mend $ARGUMENTS with care.",
  ".claude/commands/empty.md": "",
};

test("an ask and a message are expanded once, for the worker and the reviewer", async () => {
  const root = [write("a.txt", "1\n")];
  const { run, send, model, events, muster } = await makeLibrary({ root }, FILES);
  expect(await run({}, "/mend /mend")).toMatchObject({ status: "done", title: "/mend /mend" });
  const { brief } = model.of("root")[0];
  expect(brief.match(/Mend .* with care/g)).toEqual(["Mend /mend with care"]);
  expect(brief).toContain("- kept (.claude/skills/kept/SKILL.md): WHEN-KEPT");
  expect(brief).not.toMatch(/KEPT-BODY|manual/);
  expect(model.of("review:root")[0].brief).toContain("Mend /mend with care.");
  expect(JSON.stringify(await events("notice"))).toContain("empty.md");

  await expect(send("/mnd b")).rejects.toMatchObject({ kind: "input" });
  await send("/mend b");
  expect(model.of("root").at(-1).heard).toContain("Mend b with care.");
  expect((await muster.skills()).broken).toMatchObject([{ name: "empty" }]);
});

test("a child is told of the skills, and with none a brief has no list", async () => {
  const root = [
    call("delegate", { tasks: [{ id: "part", title: "Part", description: "Do it." }] }),
  ];
  const { run, model, git } = await makeLibrary({ root }, FILES);
  await run({ review: false });
  expect(model.of("part")[0].brief).toContain("WHEN-KEPT");
  git("rm", "-rq", ".claude");
  await run({ review: false, max_tasks: 0 });
  expect(model.of("root").at(-1).brief).not.toMatch(/skill/i);
});

test("a skill is listed where the agent finds all of it, and a fleet gets those that are committed", async () => {
  const { top, env, git, write: put } = makeCheckout(FILES);
  put({ ".agents/skills/ignored/SKILL.md": "Ignored.", ".claude/skills/edited/new.sh": "true" });
  writeFiles(env.HOME, { ".claude/skills/mine/SKILL.md": "Mine." });
  const base = { commit: git("rev-parse", "HEAD"), leftOut: [".claude/skills/edited/new.sh"] };
  const found = (isRemote) => skillsForRun({ checkout: top, env, base, isRemote }, "/mine");
  const pathsOf = ({ skills }) =>
    skills.listed.map(({ path, conventions }) => [path, ...conventions]);

  expect(pathsOf(await found(false))).toEqual([
    [join(top, ".claude/skills/edited/SKILL.md"), "claude"],
    [".claude/skills/kept/SKILL.md", "claude"],
    [join(top, ".agents/skills/ignored/SKILL.md")],
    [join(env.HOME, ".claude/skills/mine/SKILL.md"), "claude"],
  ]);
  const remote = await found(true);
  expect(pathsOf(remote)).toEqual([
    [".claude/skills/edited/SKILL.md", "claude"],
    [".claude/skills/kept/SKILL.md", "claude"],
  ]);
  expect(remote.notices.join()).toContain("not ignored, mine");
  expect(remote.text).toContain("not on this machine");
});

needs("bubblewrap").test(
  "the sandbox shows the user's skills and their scripts, and nothing beside them",
  async () => {
    const root = [];
    const { run, model, env, top, write: put } = await makeLibrary({ root }, FILES);
    put({ ".agents/skills/ignored/SKILL.md": "IGNORED-BODY" });
    writeFiles(env.HOME, {
      ".claude/skills/mine/SKILL.md": "Mine.\n\nMINE-BODY",
      ".claude/notes.txt": "PRIVATE",
      ".codex/pack/linked/SKILL.md": "Linked.",
      ".codex/pack/linked/go.sh": "echo SCRIPT-RAN",
    });
    mkdirSync(join(env.HOME, ".agents/skills"), { recursive: true });
    symlinkSync(join(env.HOME, ".codex/pack"), join(env.HOME, ".agents/skills/pack"));
    root.push(
      call("read", { path: join(env.HOME, ".claude/skills/mine/SKILL.md") }),
      call("read", { path: join(top, ".agents/skills/ignored/SKILL.md") }),
      bash("sh ~/.codex/pack/linked/go.sh; cat ~/.claude/notes.txt; touch ~/.claude/skills/x"),
    );
    await run({ sandbox: "on", review: false });
    const { heard } = model.of("root").at(-1);
    expect(heard).toContain(join(env.HOME, ".codex/pack/linked/SKILL.md"));
    expect(heard).toMatch(/MINE-BODY.*IGNORED-BODY.*SCRIPT-RAN.*(Read-only|not permitted)/s);
    expect(heard).not.toContain("PRIVATE");
  },
);
