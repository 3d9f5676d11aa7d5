import type { Environment } from "../environment.ts";
import { type Bounds, floorFault, STREAMS, shown } from "./floor.ts";
import { holdOf } from "./hold.ts";
import type { Ruling } from "./ruling.ts";
import { readScript, type Script, type SimpleCommand } from "./script.ts";
import { gitCommandOf, hasOption, operandsOf } from "./words.ts";

interface Rules extends Bounds {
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
    return refusal("it is too long or too deeply nested to judge. Split it into simpler commands.");
  const fault = floorFault(script, rules);
  if (fault !== undefined) return refusal(fault);
  const change = rules.onlyLooks && changeIn(script);
  if (change) {
    const advice = "Use commands that only look, such as ls, cat, grep, find and git log.";
    return refusal(`${change} may change something. ${rules.onlyLooks} ${advice}`);
  }
  const texts = rules.hold.length > 0 ? spellingsIn(script) : [];
  return holdOf(rules.hold, texts);
}

/** Whether all that the source may run is known only to look. */
export function looksOnly(source: string, directory: string): boolean {
  const script = readScript(source, { directory, variables: {}, temp: "/tmp" });
  return script !== undefined && changeIn(script) === undefined;
}

function refusal(why: string): Ruling {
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

const setOf = (names: string): Set<string> => new Set(names.split(/\s+/));

const LOOKING = setOf(`: [ basename break cat cd cksum cmp column comm command continue cut date
  declare df diff dirname du echo egrep env exit export expr false fgrep file fold grep head hexdump
  id jq local ls md5sum nl nproc od paste popd printenv printf ps pushd pwd read readlink realpath
  return rev seq set sha1sum sha256sum shasum shift sleep stat strings tac tail test tr true type
  uname unset wait wc which whoami xargs`);

const GIT_LOOKING = setOf(`blame cat-file check-ignore count-objects describe diff diff-tree
  for-each-ref grep log ls-files ls-tree merge-base name-rev rev-list rev-parse shortlog show
  show-ref status`);

/** Programs that look, unless an argument matches. */
const UNLESS = new Map([
  ["awk", /system\s*\(|\bprintf?\b[^;}]*[>|]|\|\s*getline|^-[if]/],
  ["fd", /^(-[a-zA-Z]*[xX]|--exec)/],
  ["find", /^-(delete|fls|fprint.*)$/],
  ["rg", /^--pre(=|$)/],
  ["sed", /^(-[a-zA-Z]*[if]|--in-place|--file)|(^|[;{\n]|[\d$]|\/[gIp]*)\s*([wW]\s|e(\s|$))/],
  ["sort", /^(-[a-zA-Z]*o|--output)/],
  ["tree", /^-o/],
]);

/** The first thing in a script that is not known only to look. */
function changeIn({ commands, outputs }: Script): string | undefined {
  const output = outputs.find((path) => !STREAMS.test(path));
  if (output !== undefined) return `writing to ${shown(output)}`;
  const command = commands.find((each) => !looks(each));
  return command && `\`${shown([command.name, ...command.args.slice(0, 2)].join(" "))}\``;
}

function looks({ name, args, wraps }: SimpleCommand): boolean {
  const changing = UNLESS.get(name);
  if (changing !== undefined) return !args.some((arg) => changing.test(arg));
  if (wraps) return !/^(sudo|doas|su|npx|flock)$/.test(name);
  if (args.length === 1 && args[0] === "--version") return true;
  if (name === "git") return gitLooks(gitCommandOf(args));
  if (name === "muster") return args[0] === "task";
  // A second operand is the file that these write.
  if (name === "uniq" || name === "xxd")
    return operandsOf(args).filter((arg) => !/^\d+$/.test(arg)).length < 2;
  return LOOKING.has(name);
}

function gitLooks([command = "", ...args]: string[]): boolean {
  const [action] = operandsOf(args);
  switch (command) {
    case "branch":
    case "tag":
      return action === undefined || hasOption(args, /^(-l|--list|--contains|--merged)$/);
    case "remote":
    case "reflog":
      return action === undefined || action === "show" || action === "get-url";
    case "stash":
    case "worktree":
      return action === "list" || action === "show";
    case "config":
      return hasOption(args, /^(-l|--list|--get.*)$/);
    default:
      return GIT_LOOKING.has(command) && !hasOption(args, /^(--output|-O|--open-files)/);
  }
}
