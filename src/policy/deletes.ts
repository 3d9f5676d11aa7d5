import { posix } from "node:path";
import { findRootsOf, hasOption, operandsOf, pathFrom } from "./arguments.ts";
import { UNKNOWN } from "./words.ts";
import { ALL_BELOW, type Invocation } from "./wrappers.ts";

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
export function deletedOutside(command: Invocation, bounds: Bounds): string | undefined {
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
