import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { printable } from "../printable.ts";
import { COMMANDS, type Declaration, GROUPS } from "./declarations.ts";
import { EXIT } from "./exit.ts";
import type { Context } from "./invocation.ts";
import { addSettingOptions, collect } from "./setting-options.ts";

const EPILOGUE = `
Examples:
  muster demo                      watch a run that needs no key
  muster run "fix the date bug"    get a checked branch
  muster diff                      read it
  muster land                      merge it

RUN defaults to this checkout's newest run. TASK is <run>/<task>, or a task of
the newest run. Every command takes --json and --help.

Exit codes: 0 done, 1 failed or stopped, 2 bad usage or input, 3 a limit was
reached, 4 waiting on a decision, 130 interrupted.`;

function inOrderOfGroups(): Declaration[] {
  const names = [...Object.keys(GROUPS), null];
  return names.flatMap((name) => COMMANDS.filter(({ group }) => group === name));
}

function addCommand(program: Command, declaration: Declaration): Command {
  const { usage, group, summary, details, options = {}, examples } = declaration;
  const command = program
    .command(usage, { hidden: group === null })
    .summary(summary)
    .description(details);
  if (group !== null) command.helpGroup(`${GROUPS[group]}:`);
  for (const [flag, description] of Object.entries(options)) {
    if (declaration.repeats?.includes(flag)) command.option(flag, description, collect);
    else command.option(flag, description);
  }
  const quotes = command.name() === "run" ? "An ask of several words goes in quotes. " : "";
  return command
    .option("--json", "print the result as JSON, and all else on stderr")
    .addHelpText("after", ["\nExamples:", ...examples].join("\n  "))
    .showHelpAfterError(`${quotes}Run \`muster ${command.name()} --help\` for what it takes.`);
}

/** `--json` may also come before the command, which is `status` if none is named. */
function commandFirst(args: string[]): string[] {
  const at = args.findIndex((arg) => arg !== "--json" && arg !== "--all");
  return at < 0 ? ["status", ...args] : [args[at] as string, ...args.toSpliced(at, 1)];
}

/** Runs the command that `args` names, and gives its exit code. */
export async function runProgram(args: string[], context: Context): Promise<number> {
  const program = new Command("muster")
    .description(manifest.description)
    .version(manifest.version, "-V, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .commandsGroup(`${GROUPS["Set up"]}:`)
    .helpCommand("help [COMMAND]", "print a command's help")
    .configureHelp({
      subcommandTerm: (command) =>
        `${command.name()} ${command.usage().replace(/^\[options\] ?/, "")}`,
    })
    .enablePositionalOptions()
    .addHelpText("after", EPILOGUE)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => context.stdout.write(text),
      writeErr: (text) => context.stderr.write(printable(text)),
    })
    .showHelpAfterError("Run `muster --help` for the commands.");
  let code = EXIT.ok;
  for (const declaration of inOrderOfGroups()) {
    const command = addCommand(program, declaration);
    const readFlags = declaration.settings && addSettingOptions(command, declaration.settings);
    command.action(async () => {
      const options = { ...command.opts(), flags: readFlags?.() };
      const { default: action } = await declaration.load();
      const invocation = { ...context, json: command.opts().json === true };
      code = await action(invocation, options as never, ...(command.processedArgs as never[]));
    });
  }

  try {
    await program.parseAsync(commandFirst(args), { from: "user" });
    return code;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  }
}
