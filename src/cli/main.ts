#!/usr/bin/env node
import { reportError } from "./exit.ts";
import { Output } from "./terminal/output.ts";

const stdout = new Output(process.stdout, process.env);
const stderr = new Output(process.stderr, process.env);
const fail = (error: unknown): number => reportError(error, stderr, process.env);

async function exit(code: number): Promise<never> {
  await Promise.all([stdout.flush(), stderr.flush()]);
  process.exit(stdout.failure ? fail(stdout.failure) : code);
}

async function main(): Promise<number> {
  const { runProgram } = await import("./program.ts");
  const context = { cwd: process.cwd(), env: process.env, stdout, stderr };
  return runProgram(process.argv.slice(2), context);
}

process.on("uncaughtException", (error) => exit(fail(error)));
main().catch(fail).then(exit);
