import { gitCommandOf, hasOption, operandsOf } from "./arguments.ts";
import { STREAMS, shown } from "./floor.ts";
import type { Script, SimpleCommand } from "./script.ts";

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
export function changeIn({ commands, outputs }: Script): string | undefined {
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
