import { gitCommandOf, hasOption, operandsOf, pathFrom } from "./arguments.ts";
import { type Bounds, deletedOutside } from "./deletes.ts";
import type { Script } from "./script.ts";
import { UNKNOWN } from "./words.ts";
import type { Invocation } from "./wrappers.ts";

/** Writing to these changes no disk. */
export const STREAMS = /^\/dev\/(null|zero|full|tty|std(in|out|err)|fd\/\d+)$/;
const NO_DEVICES = /^\/dev\/(u?random$|(shm|tcp|udp|pts|fd)\/)/;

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
  return path.startsWith("/dev/") && !STREAMS.test(path) && !NO_DEVICES.test(path);
}

export function shown(text: string): string {
  return text.replaceAll(UNKNOWN, "…");
}
