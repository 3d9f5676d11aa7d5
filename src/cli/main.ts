#!/usr/bin/env node
import { requireUtf8Arguments } from "./arguments.ts";
import { reportError } from "./exit.ts";
import { Output } from "./terminal/output.ts";

const stdout = new Output(process.stdout, process.env);
const stderr = new Output(process.stderr, process.env);
const fail = (error: unknown): number => reportError(error, stderr, process.env);

async function exit(code: number): Promise<never> {
  await Promise.all([stdout.flush(), stderr.flush()]);
  process.exit(stdout.failure ? fail(stdout.failure) : code);
}

/** An agent, a prompt or a Tab key waits for some commands, so those do not load `program.ts`. */
async function main(): Promise<number> {
  const context = { cwd: process.cwd(), env: process.env, stdout, stderr };
  const args = process.argv.slice(2);
  if (args[0] === "hook" && !args.includes("--help") && !args.includes("-h")) {
    const words = args.slice(1).filter((arg) => arg !== "--json");
    return (await import("./commands/hook.ts")).hook(context, {}, words[0], words[1]);
  }
  if (args[0] === "complete")
    return (await import("./complete.ts")).complete(context, args.slice(1));
  requireUtf8Arguments(args);
  if (args[0] === "task" && context.env.MUSTER_TASK_SOCKET) {
    return (await import("./commands/task.ts")).default(context, {}, args.slice(1));
  }
  if (args.length === 1 && args[0] === "statusline") {
    return (await import("./commands/statusline.ts")).default({ ...context, json: false });
  }
  return (await import("./program.ts")).runProgram(args, context);
}

process.on("uncaughtException", (error) => exit(fail(error)));
main().catch(fail).then(exit);
