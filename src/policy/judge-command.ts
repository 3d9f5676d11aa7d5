import type { Environment } from "../environment.ts";
import { gitCommandOf } from "./arguments.ts";
import type { Bounds } from "./deletes.ts";
import { floorFault } from "./floor.ts";
import { holdOf } from "./hold.ts";
import { changeIn } from "./looking.ts";
import type { Ruling } from "./ruling.ts";
import { readScript, type Script } from "./script.ts";

export interface Rules extends Bounds {
  /** Those that a command starts with. */
  variables: Environment;
  hold: readonly string[];
  /** Why the agent may only look, if that is so. */
  onlyLooks?: string;
}

/** The policy on Bash source. Nothing is run. */
export function judgeCommand(source: string, rules: Rules): Ruling {
  const { workspace, home, temp } = rules;
  const variables = { ...rules.variables, HOME: home };
  const script = readScript(source, { directory: workspace, variables, temp });
  if (script === undefined)
    return refuse("it is too long or too deeply nested to judge. Split it into simpler commands.");
  const fault = floorFault(script, rules);
  if (fault !== undefined) return refuse(fault);
  const change = rules.onlyLooks && changeIn(script);
  if (change) {
    const advice = "Use commands that only look, such as ls, cat, grep, find and git log.";
    return refuse(`${change} may change something. ${rules.onlyLooks} ${advice}`);
  }
  const texts = rules.hold.length > 0 ? spellingsIn(script) : [];
  return holdOf(rules.hold, texts);
}

function refuse(why: string): Ruling {
  return { kind: "refuse", reason: `No part of this command was run, because ${why}` };
}

/** Each simple command as written and as it would run, and git's without git's own options. */
function spellingsIn({ written, commands }: Script): string[] {
  const expanded = commands.flatMap(({ name, args }) =>
    [args, ...(name === "git" ? [gitCommandOf(args)] : [])].map((each) =>
      [name, ...each].join(" "),
    ),
  );
  return [...written, ...expanded];
}
