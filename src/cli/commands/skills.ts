import { oneLine } from "../../printable.ts";
import type { SkillList } from "../../views/api.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import type { Page } from "../terminal/style.ts";
import { cut, wrap } from "../terminal/wrap.ts";

const NONE =
  "No skills or commands were found. Write one as .muster/skills/NAME/SKILL.md or .muster/commands/NAME.md.";

export default function skills(invocation: Invocation): Promise<number> {
  return perform(invocation, (muster) => muster.skills(), render);
}

function render({ skills, broken }: SkillList, page: Page): string[] {
  if (skills.length + broken.length === 0) return wrap("", NONE, page);
  return [
    ...skills.flatMap((skill) => renderSkill(skill, page)),
    ...broken.flatMap(({ fault }) => wrap(`${page.style.yellow("!")} `, oneLine(fault), page)),
  ];
}

function renderSkill(skill: SkillList["skills"][number], page: Page): string[] {
  const { bold, dim } = page.style;
  const { name, kind, argumentHint, forAgents, forPeople } = skill;
  const call = forPeople ? `/${name} ${argumentHint}`.trimEnd() : name;
  const only = kind === "skill" && !forAgents ? ", not listed to agents" : "";
  const description = oneLine(skill.description);
  return [
    `${bold(oneLine(call))}  ${dim(`${kind}${forPeople ? only : ", only for agents"}`)}`,
    `  ${page.isTerminal ? cut(description, page.columns - 2) : description}`,
    `  ${dim(oneLine(skill.path))}`,
    ...skill.hides.map((path) => `  ${dim(`in place of ${oneLine(path)}`)}`),
  ];
}
