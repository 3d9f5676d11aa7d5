import { posix } from "node:path";
import { afterOptions, findRootsOf, operandsOf, pathFrom } from "./arguments.ts";
import { UNKNOWN } from "./words.ts";
import { ALL_BELOW, type Invocation } from "./wrappers.ts";

/** What a program prints, where that is plain and may become a path or a command. */
export function printedBy({ name, args, directory, input }: Invocation, temp: string): string {
  const [first] = operandsOf(args);
  switch (name) {
    case "echo":
      return afterOptions(args).join(" ");
    case "printf":
      return (first?.includes("%") ? args.slice(1) : args).join("\n").replace(/\\[n0]/g, "\n");
    case "pwd":
      return directory;
    case "mktemp":
      return `${temp}/tmp.XXXXXXXXXX`;
    case "dirname":
      return first === undefined || first.includes(UNKNOWN) ? UNKNOWN : posix.dirname(first);
    case "realpath":
      return pathFrom(directory, first ?? UNKNOWN);
    case "find":
      return findRootsOf(args)
        .map((root) => root + ALL_BELOW)
        .join("\n");
    case "cat":
    case "sort":
      return first === undefined ? input : UNKNOWN;
    case "grep":
    case "head":
    case "tail":
      return input;
    default:
      return UNKNOWN;
  }
}
