/** A folder of skills that other programs read too: `.claude`, `.agents` or Codex's home. */
export type Convention = "claude" | "agents" | "codex";

/** A skill's `SKILL.md`, or a command's file. */
export interface SkillFile {
  kind: "skill" | "command";
  /** From its path. A command in a subfolder is `folder:name`. */
  name: string;
  /** Where it was found, which may be through links. */
  path: string;
  real: string;
  scope: "checkout" | "user";
  /** Set if programs that follow this convention find it at `path`. */
  convention?: Convention;
}

/** A skill or a command, as its file has it. */
export interface Skill extends SkillFile {
  /** What else `/` may call it, if nothing has that name. */
  alias: string;
  description: string;
  argumentHint: string;
  argumentNames: string[];
  isForAgents: boolean;
  isForPeople: boolean;
  body: string;
}

/** A file or a folder that cannot be used. */
export interface Broken {
  name: string;
  path: string;
  /** Whole sentences, which name the path. */
  fault: string;
}

/** A skill that a run's workers may choose. */
export interface ListedSkill {
  name: string;
  description: string;
  /** Of its `SKILL.md`. It is relative if the workspace holds it. */
  path: string;
  /** Programs that follow one of these find it by themselves. */
  conventions: Convention[];
}

/** What a run keeps of the skills that there were when it started. */
export interface RunSkills {
  listed: ListedSkill[];
  /** Paths outside the workspace that the sandbox must show. */
  readable: string[];
}

export function isBroken(found: SkillFile | Broken): found is Broken {
  return "fault" in found;
}
