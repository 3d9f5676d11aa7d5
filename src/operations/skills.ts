// Skills and commands, for a person's list, a new run, and a message.

import { basename, dirname } from "node:path";
import * as z from "zod";
import type { Environment } from "../environment.ts";
import { grouped } from "../grouped.ts";
import { pathIn } from "../project/path-in.ts";
import { expand, skillCalled, slashCallIn } from "../project/skills/expand.ts";
import { userSkillFolders } from "../project/skills/find.ts";
import { readSkills } from "../project/skills/read.ts";
import { type Broken, isBroken, type RunSkills, type Skill } from "../project/skills/skill.ts";
import type { Instructions, Run } from "../store/records/run.ts";
import { someOf } from "../text.ts";
import type { SkillList } from "../views/api.ts";
import type { Base } from "../workspace/checkout.ts";
import { Git } from "../workspace/git.ts";
import { operation } from "./context.ts";

const MAX_NOTICES = 5;

interface Sources {
  checkout: string;
  env: Environment;
}

/** What decides where a run's agents find a file. */
interface Reach extends Sources {
  base: Pick<Base, "commit" | "leftOut">;
  /** Other machines serve the run, and they have only what is committed. */
  isRemote: boolean;
}

/** An ask or a message, with its `/name` expanded if it has one. */
interface Expanded {
  text: string;
  notices: string[];
}

export const skills = operation(z.object({}), async ({ checkout, env }) =>
  listSkills({ checkout: await checkout(), env }),
);

export async function listSkills(sources: Sources): Promise<SkillList> {
  const all = await read(sources);
  return {
    skills: usable(all).map(({ skill, others }) => ({
      name: skill.name,
      kind: skill.kind,
      scope: skill.scope,
      description: skill.description,
      argumentHint: skill.argumentHint,
      path: skill.path,
      forAgents: skill.isForAgents,
      forPeople: skill.isForPeople,
      hides: others.filter(({ real }) => real !== skill.real).map(({ path }) => path),
    })),
    broken: all.filter(isBroken),
  };
}

/** What a new run keeps of the skills, and its ask. */
export async function skillsForRun(
  reach: Reach,
  ask: string,
): Promise<Expanded & { skills: RunSkills }> {
  const all = await read(reach);
  const paths = await AgentPaths.of(reach, all);
  const expanded = expandWith(all, ask, (skill) => paths.of(skill));
  const offered = usable(all).filter(({ skill }) => skill.isForAgents);
  const listed = offered.flatMap(({ skill, others }) => {
    const path = paths.of(skill);
    const conventions = [skill, ...others].flatMap((each) =>
      each.convention && paths.isWhereFound(each) ? each.convention : [],
    );
    return path ? { name: skill.name, description: skill.description, path, conventions } : [];
  });
  const away = offered.flatMap(({ skill }) => (paths.of(skill) ? [] : skill.name));
  const notices = [...expanded.notices, ...wordBroken(all.filter(isBroken))];
  if (away.length > 0)
    notices.push(`A fleet has only the skills that are committed, so not ${someOf(away)}.`);
  const readable = reach.isRemote ? [] : readableFor(reach, all);
  return { text: expanded.text, notices, skills: { listed, readable } };
}

/** It reads the files as they are now, so a command can be newer than the run. */
export async function expandMessage(
  text: string,
  { run, instructions, env }: { run: Run; instructions: Instructions; env: Environment },
): Promise<Expanded> {
  if (slashCallIn(text) === undefined) return { text, notices: [] };
  const base = { commit: run.base, leftOut: [] };
  const reach = { checkout: run.checkout, env, base, isRemote: run.remote !== undefined };
  const all = await read(reach);
  const paths = await AgentPaths.of(reach, all);
  const isListedAsItself = ({ real }: Skill): boolean =>
    instructions.skills?.listed.some(({ path }) => path === real) ?? false;
  return expandWith(all, text, (skill) => (isListedAsItself(skill) ? skill.real : paths.of(skill)));
}

function expandWith(
  all: readonly (Skill | Broken)[],
  text: string,
  pathOf: (skill: Skill) => string | undefined,
): Expanded {
  const call = slashCallIn(text);
  if (call === undefined) return { text, notices: [] };
  const skill = skillCalled(call, all);
  if (skill === undefined)
    return {
      text,
      notices: [`/${call.name} is no command or skill, so it stays as you wrote it.`],
    };
  const path = pathOf(skill);
  return { text: expand(skill, call, path && dirname(path)), notices: [] };
}

function read({ checkout, env }: Sources): Promise<(Skill | Broken)[]> {
  let tracked: Promise<Set<string>> | undefined;
  // In lower case, since a file system may not tell the cases apart.
  const isCommitted = async (path: string): Promise<boolean> => {
    tracked ??= Git.at(checkout, env)
      .fields(["ls-files", "-z"])
      .then((paths) => new Set(paths.map((each) => each.toLowerCase())));
    return holds(await tracked, path.toLowerCase());
  };
  return readSkills({ checkout, env, isCommitted });
}

/** Whether `paths` has `path`, or a link or a submodule on the way to it. */
function holds(paths: ReadonlySet<string>, path: string): boolean {
  const parts = path.split("/");
  return parts.some((_, at) => paths.has(parts.slice(0, at + 1).join("/")));
}

/** The one that counts for each name, with the others of that name. */
function usable(all: readonly (Skill | Broken)[]): { skill: Skill; others: Skill[] }[] {
  return [...grouped(all, ({ name }) => name.toLowerCase()).values()].flatMap(([skill, ...rest]) =>
    skill === undefined || isBroken(skill)
      ? []
      : { skill, others: rest.filter((other): other is Skill => !isBroken(other)) },
  );
}

function wordBroken(broken: readonly Broken[]): string[] {
  const told = broken
    .slice(0, MAX_NOTICES)
    .map(({ fault }) => `${fault} The run goes on without it.`);
  const more = broken.length - told.length;
  return more > 0 ? [...told, `\`muster skills\` names ${more} more that cannot be used.`] : told;
}

/** The user's folders lie beside logins, which the sandbox hides, and a link can lead anywhere. */
function readableFor({ checkout, env }: Sources, all: readonly (Skill | Broken)[]): string[] {
  const folders = userSkillFolders(env);
  const linked = all
    .flatMap((each) => (isBroken(each) || each.kind === "command" ? [] : each.real))
    .filter((real) => [checkout, ...folders].every((folder) => !pathIn(folder, real)))
    .map((real) => (basename(real).toLowerCase() === "skill.md" ? dirname(real) : real));
  return [...new Set([...folders, ...linked])];
}

/** Where a run's agents find the files of skills. */
class AgentPaths {
  readonly #reach: Reach;
  /** The base's files, in those top folders that hold a skill. */
  readonly #inBase: ReadonlySet<string>;

  static async of(reach: Reach, all: readonly (Skill | Broken)[]): Promise<AgentPaths> {
    const { checkout, env, base } = reach;
    const tops = all
      .flatMap((each) => (isBroken(each) ? [] : [each.path, each.real]))
      .flatMap((path) => pathIn(checkout, path)?.split("/", 1) ?? []);
    if (tops.length === 0) return new AgentPaths(reach, []);
    const list = ["ls-tree", "-r", "-z", "--name-only", base.commit, "--", ...new Set(tops)];
    return new AgentPaths(reach, await Git.at(checkout, env).fields(list));
  }

  private constructor(reach: Reach, inBase: readonly string[]) {
    this.#reach = reach;
    this.#inBase = new Set(inBase);
  }

  /** In the workspace, unless the person's folder has more. Undefined if it is out of reach. */
  of({ real }: Skill): string | undefined {
    const { checkout, base, isRemote } = this.#reach;
    const inside = pathIn(checkout, real);
    if (inside === undefined || !this.#inBase.has(inside)) return isRemote ? undefined : real;
    const isChanged = base.leftOut.some((path) => path.startsWith(`${dirname(inside)}/`));
    return isChanged && !isRemote ? real : inside;
  }

  /** Whether a program that looks in the workspace, and in its home, finds it. */
  isWhereFound({ scope, path, real }: Skill): boolean {
    const { checkout, isRemote } = this.#reach;
    if (scope === "user") return !isRemote;
    return [path, real].every((each) => holds(this.#inBase, pathIn(checkout, each) ?? ""));
  }
}
