import { posix } from "node:path";
import { UNKNOWN } from "./words.ts";

/** The arguments that are not options. */
export function operandsOf(args: readonly string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return [...args.slice(0, end).filter((arg) => !arg.startsWith("-")), ...args.slice(end + 1)];
}

export function hasOption(args: readonly string[], option: RegExp): boolean {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return args.slice(0, end).some((arg) => option.test(arg));
}

/** What follows the leading options, of which those that match `withValue` take an argument. */
export function afterOptions(args: readonly string[], withValue?: RegExp): string[] {
  let at = 0;
  for (let arg = args[at]; arg?.startsWith("-"); arg = args[at]) {
    at += withValue?.test(arg) ? 2 : 1;
    if (arg === "--") break;
  }
  return args.slice(at);
}

/** Git's subcommand and its arguments. */
export function gitCommandOf(args: readonly string[]): string[] {
  return afterOptions(args, /^(-[Cc]|--(git-dir|work-tree|namespace|config-env))$/);
}

/** Where `find` starts. */
export function findRootsOf(args: readonly string[]): string[] {
  const rest = args.filter((arg) => !/^-[HLPEx]$/.test(arg));
  const end = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = end === -1 ? rest : rest.slice(0, end);
  return roots.length > 0 ? roots : ["."];
}

/** Absolute, or unknown if its start is. */
export function pathFrom(directory: string, path: string): string {
  if (path.startsWith("/")) return posix.resolve(path);
  if (path.startsWith(UNKNOWN) || !directory.startsWith("/")) return UNKNOWN;
  return posix.resolve(directory, path);
}
