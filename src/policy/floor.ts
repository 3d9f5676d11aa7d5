// The floor: commands that are refused whatever the settings say, and never put to a person.

import { posix } from "node:path";
import type { Script } from "./script.ts";
import { findRootsOf, gitCommandOf, hasOption, operandsOf, pathFrom, UNKNOWN } from "./words.ts";
import { ALL_BELOW, type Invocation } from "./wrappers.ts";

/** Writing to these changes no disk. */
export const STREAMS = /^\/dev\/(null|zero|full|tty|std(in|out|err)|fd\/\d+)$/;
const NOT_DEVICES = /^\/dev\/(u?random$|(shm|tcp|udp|pts|fd)\/)/;

const FILE_SYSTEMS = /^(mkfs(\..+)?|mke2fs|mkdosfs|mkswap|newfs(_.+)?)$/;
const POWER = /^(shutdown|reboot|halt|poweroff)$/;
const DISK_WRITERS = /^(tee|shred|truncate|wipefs|blkdiscard|s?fdisk|s?gdisk|parted)$/;

/** Why no agent may run this script, if none may, and what it can do instead. */
export function floorFault(script: Script, bounds: Bounds): string | undefined {
  if (script.hasForkBomb) return "it starts processes without end. Use a loop with a fixed count.";
  const device = [...script.outputs, ...script.commands.flatMap(writtenBy)].find(isDevice);
  if (device !== undefined)
    return `it writes to the device ${shown(device)}. Write to a file in the workspace instead.`;
  for (const command of script.commands) {
    const fault = faultIn(command, bounds);
    if (fault !== undefined) return fault;
  }
  return undefined;
}

function faultIn(command: Invocation, bounds: Bounds): string | undefined {
  const { name, args } = command;
  const deleted = deletedOutside(command, bounds);
  if (deleted !== undefined) {
    return (
      `it deletes ${shown(deleted)} recursively, which is outside your workspace. Delete folders ` +
      "only in the workspace, or in one that `mktemp -d` makes in the same command."
    );
  }
  if (args.at(-1) === "--help" && args.length <= 2) return undefined;
  if (FILE_SYSTEMS.test(name) || (name === "diskutil" && /^(erase|partition)/i.test(args[0] ?? "")))
    return "it makes a file system. Use a plain folder, or say in your report what is needed.";
  if (changesPower(command))
    return "it stops or restarts the machine. End your own processes with kill instead.";
  if (name === "git" && pushes(gitCommandOf(args)))
    return "it runs git push. Leave your work in the workspace: Muster checks it and makes the branch.";
  return undefined;
}

function changesPower({ name, args }: Invocation): boolean {
  const [action = ""] = operandsOf(args);
  if (name === "systemctl" || name === "loginctl")
    return POWER.test(action) || /^(suspend|hibernate|kexec)$/.test(action);
  return POWER.test(name) || (/^(tel)?init$/.test(name) && /^[06]$/.test(action));
}

function pushes([command, ...args]: string[]): boolean {
  return (
    command === "push" ||
    command === "send-pack" ||
    (command === "subtree" && args.includes("push"))
  );
}

function writtenBy({ name, args, directory }: Invocation): string[] {
  const from = (paths: string[]): string[] => paths.map((path) => pathFrom(directory, path));
  if (name === "dd") return from(args.flatMap((arg) => /^of=(.*)/s.exec(arg)?.[1] ?? []));
  if (name === "cp" || name === "mv") return from(operandsOf(args).slice(-1));
  return DISK_WRITERS.test(name) && !hasOption(args, /^(-l|--list)$/) ? from(operandsOf(args)) : [];
}

function isDevice(path: string): boolean {
  return path.startsWith("/dev/") && !STREAMS.test(path) && !NOT_DEVICES.test(path);
}

export function shown(text: string): string {
  return text.replaceAll(UNKNOWN, "…");
}

const OPEN_ENDED = new RegExp(`[*?[${UNKNOWN}]`);

/** Where a command may delete folders. */
export interface Bounds {
  workspace: string;
  home: string;
  temp: string;
  /** In the sandbox the temp folders are private. */
  sandboxed: boolean;
  /** Where a path leads through symlinks. Undefined if nothing is there. */
  realPath(path: string): string | undefined;
}

/** The first folder that a command would delete out of bounds. */
function deletedOutside(command: Invocation, bounds: Bounds): string | undefined {
  for (const target of recursiveTargetsOf(command)) {
    const path = pathFrom(command.directory, target);
    if (target === "" || path === UNKNOWN) continue;
    if (!mayDelete(target.endsWith("/") ? posix.join(path, "*") : path, bounds)) return path;
  }
  return undefined;
}

function recursiveTargetsOf({ name, args }: Invocation): string[] {
  switch (name) {
    case "rm":
      return hasOption(args, /^(-[a-zA-Z]*[rR]|--r)/)
        ? operandsOf(args)
        : operandsOf(args).filter((path) => path.endsWith(ALL_BELOW));
    case "rimraf":
      return operandsOf(args);
    case "find":
      return args.includes("-delete") ? findRootsOf(args).map((root) => root + ALL_BELOW) : [];
    case "rsync":
      return hasOption(args, /^--del/) ? operandsOf(args).slice(-1) : [];
    default:
      return [];
  }
}

function mayDelete(path: string, bounds: Bounds): boolean {
  const real = (each: string): string => bounds.realPath(each) ?? each;
  const open = path.search(OPEN_ENDED);
  // A link is deleted and not followed, so only the folder that holds it is resolved.
  const folder = posix.dirname(open === -1 ? path : path.slice(0, open + 1));
  const target = posix.join(real(folder), posix.relative(folder, path));
  const workspace = real(bounds.workspace);
  if (isWithin(target, workspace)) return true;
  const home = real(bounds.home);
  if (isWithin(workspace, target) || isWithin(home, target) || real(folder) === home) return false;
  const isTemporary = [bounds.temp, "/tmp", "/var/tmp"].some((temp) =>
    isWithin(real(folder), real(temp)),
  );
  if (!isTemporary) return false;
  // What is not there yet is the command's own, as is a name with a part such as `$$` in it.
  const isNew = bounds.realPath(/[*?[]/.test(path) ? folder : path) === undefined;
  return (
    bounds.sandboxed || (isNew && posix.basename(path) !== UNKNOWN) || !bounds.realPath(folder)
  );
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(posix.join(folder, "/"));
}
