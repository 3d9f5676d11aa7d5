import type { Convention, ListedSkill } from "../../project/skills/skill.ts";
import { bullets, firstLine } from "../../text.ts";

/** Every request repeats the list, and a user may have hundreds of skills. */
const LIST_BYTES = 8000;

const HOW = `If one of these fits your work, read its file first, and follow it. Paths in it, and \
\${CLAUDE_SKILL_DIR}, start at its folder. Use each path below exactly, even one in the person's checkout.`;

/** Where each program looks for skills by itself. */
const FOLLOWED = new Map<string, Convention[]>([
  ["claude", ["claude"]],
  ["codex", ["agents", "codex"]],
  ["gemini", ["agents"]],
  ["opencode", ["claude", "agents"]],
]);

/** Empty for none. `outside` is the other program that does the work, if one does. */
export function wordSkills(all: readonly ListedSkill[], outside: string | undefined): string {
  const followed = FOLLOWED.get(/^(?:pane:)?(\w+)(?!\S)/.exec(outside ?? "")?.[1] ?? "") ?? [];
  const skills = all.filter(({ conventions }) => !conventions.some((c) => followed.includes(c)));
  if (skills.length === 0) return "";
  const worded = (items: string[]): string => `${HOW}\n${bullets(items)}`;
  const fits = (items: string[]): boolean => Buffer.byteLength(worded(items)) <= LIST_BYTES;
  // Descriptions are shortened, then dropped, and only then are skills left out.
  for (const length of [1024, 400, 200, 100, 50, 0]) {
    const items = skills.map((skill) => itemOf(skill, length));
    if (fits(items)) return worded(items);
  }
  const firstOnes = (count: number): string[] => [
    ...skills.slice(0, count).map((skill) => itemOf(skill, 0)),
    `and ${skills.length - count} more`,
  ];
  return worded(firstOnes(skills.findIndex((_, at) => !fits(firstOnes(at + 1)))));
}

function itemOf({ name, description, path }: ListedSkill, length: number): string {
  return `${name} (${path})${length > 0 ? `: ${firstLine(description, length)}` : ""}`;
}
