// What a shell offers when Tab is pressed. A person waits for this, so the store is opened only for
// ids, and is never made or migrated.

import { oneLine } from "../printable.ts";
import type { Reader } from "../store/reader.ts";
import { firstLine } from "../text.ts";
import { checkoutAt } from "./checkout-at.ts";
import { COMMANDS, type Declaration } from "./declarations.ts";
import { EXIT } from "./exit.ts";
import type { Context } from "./invocation.ts";
import { settingFlagsOf } from "./setting-options.ts";

const MOST_RUNS = 20;
/** In place of offers, this has the shell complete the names of files. */
const FILES = ":files";

type Offer = [word: string, description?: string];

interface Flag {
  name: string;
  /** What its value is called, if it takes one. */
  value: string | undefined;
  description: string;
  choices: readonly string[] | undefined;
}

/** `words` follow `muster`, and the last is being typed. Prints each offer and its description. */
export async function complete(context: Context, words: string[]): Promise<number> {
  // Bash makes three words of `--flag=value`, and replaces only the last.
  const typed = words.at(-1) === "=" ? "" : (words.at(-1) ?? "");
  const before = words.slice(0, -1).filter((word) => word !== "=");
  const [, flag, start = typed] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
  const offers = await offersFor(context, flag ? [...before, flag] : before, start);
  if (offers === FILES) context.stdout.lines([FILES]);
  else {
    const fitting = offers.filter(([word]) => word.startsWith(start) && /^[\w./-]+$/.test(word));
    context.stdout.lines(fitting.map((offer) => `${flag ? `${flag}=` : ""}${lineOf(offer)}`));
  }
  return EXIT.ok;
}

function lineOf([word, description]: Offer): string {
  return description ? `${word}\t${oneLine(firstLine(description, 70))}` : word;
}

async function offersFor(
  context: Context,
  before: string[],
  typed: string,
): Promise<Offer[] | typeof FILES> {
  const at = before.findIndex((word) => !word.startsWith("-"));
  if (at < 0 && typed.startsWith("-")) return [["--help"], ["--version"], ["--json"], ["--all"]];
  if (at < 0 || before.at(-1) === "help") {
    const listed = COMMANDS.filter(({ group }) => group !== null);
    return listed.map((command) => [nameOf(command), command.summary]);
  }
  const command = COMMANDS.find((each) => nameOf(each) === before[at]);
  if (command === undefined) return [];
  const flags = flagsOf(command);
  const { open, position } = parse(before.slice(at + 1), flags);
  if (open !== undefined)
    return /^(file|dir|path)$/.test(open.value ?? "") ? FILES : offersOf(open.choices);
  if (typed.startsWith("-")) return flags.map(({ name, description }) => [name, description]);
  const argument = command.usage.match(/[A-Z|]+/g)?.[position] ?? "";
  return [...offersOf(command.choices?.[argument]), ...(await idsFor(context, argument, typed))];
}

function nameOf({ usage }: Declaration): string {
  return usage.split(" ")[0] as string;
}

function offersOf(choices: readonly string[] = []): Offer[] {
  return choices.map((word) => [word]);
}

function flagsOf(command: Declaration): Flag[] {
  const options = { ...command.options, "--json": "print JSON", "--help": "print its help" };
  const own = Object.entries(options).map(([flag, description]) => ({
    flag,
    description,
    choices: undefined,
  }));
  return [...own, ...settingFlagsOf(command.settings)].flatMap(({ flag, description, choices }) =>
    (flag.match(/(?<!\S)--?[\w-]+/g) ?? []).map((name) => ({
      name,
      value: /<(.+)>/.exec(flag)?.[1],
      description,
      choices: choices ?? command.choices?.[name],
    })),
  );
}

/** The flag that still lacks its value, and how many arguments have been given. */
function parse(words: string[], flags: Flag[]): { open: Flag | undefined; position: number } {
  let open: Flag | undefined;
  let position = 0;
  for (const word of words) {
    if (open !== undefined) open = undefined;
    else if (/^-./.test(word)) open = flags.find(({ name, value }) => name === word && value);
    else position += 1;
  }
  return { open, position };
}

async function idsFor({ cwd, env }: Context, argument: string, typed: string): Promise<Offer[]> {
  if (!/^(RUN|TASK|RUN\|TASK|ID)$/.test(argument)) return [];
  const { hasStore, readStoreOnce } = await import("../store/open.ts");
  const checkout = hasStore(env) ? checkoutAt(cwd, env) : undefined;
  if (checkout === undefined) return [];
  const read = (reader: Reader): Promise<Offer[]> =>
    argument === "ID"
      ? decisionsIn(reader, checkout)
      : runsAndTasksIn(reader, checkout, argument === "RUN" ? undefined : typed);
  return (await readStoreOnce(env, read)) ?? [];
}

async function decisionsIn(reader: Reader, checkout: string): Promise<Offer[]> {
  return (await reader.openDecisions({ checkout })).map(({ id, text }) => [id, text]);
}

/** The runs, and with `task`, the tasks of the run that it begins with, or else of the newest. */
async function runsAndTasksIn(
  reader: Reader,
  checkout: string,
  task: string | undefined,
): Promise<Offer[]> {
  const runs = await reader.listedRuns(checkout, MOST_RUNS);
  const offers = runs.map(({ id, title }): Offer => [id, title]);
  if (task === undefined || runs[0] === undefined) return offers;
  const named = /^([^/]+)\//.exec(task)?.[1];
  const tasks = await reader.tasks(named ?? runs[0].id);
  const prefix = named === undefined ? "" : `${named}/`;
  return [...tasks.map(({ id, spec }): Offer => [prefix + id, spec.title]), ...offers];
}
