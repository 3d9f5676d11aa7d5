// The file that `mcp_config` names, as people write it for Claude Code, Cursor and VS Code.

import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { parseEnv } from "node:util";
import stripJsonComments from "strip-json-comments";
import * as z from "zod";
import type { Environment } from "../environment.ts";
import { MusterError, messageOf } from "../errors.ts";
import { readUserFile } from "../settings/user-file.ts";

const MAX_BYTES = 1024 * 1024;

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const texts = z.record(z.string(), text.nullable()).default({});
const program = z.object({
  command: z.string().min(1, "is empty"),
  args: z.array(text).default([]),
  env: texts,
  envFile: z.string().optional(),
  cwd: z.string().optional(),
  sandboxEnabled: z.boolean().optional(),
});
const address = z.object({ url: z.string(), type: z.string().optional(), headers: texts });
const entry = z.union(
  [z.object({ disabled: z.literal(true) }).transform(() => null), program, address],
  "needs a command, with args and env that are all text, or an http url",
);
const entries = z.record(z.string(), entry, "must be an object that names each server").optional();
const schema = z
  .object({ mcpServers: entries, servers: entries }, "is not an object")
  .refine((file) => file.mcpServers ?? file.servers, {
    path: ["mcpServers"],
    error: "is missing",
  });

/** A server as the file has it, before its variables are filled in. */
export type ServerEntry = NonNullable<z.infer<typeof entry>>;

/** Its paths are still those of the person's checkout. A variable that is undefined is unset. */
export type ProgramServer = Omit<z.infer<typeof program>, "env" | "envFile"> & { env: Environment };

export interface HttpServer {
  url: URL;
  type: string | undefined;
  headers: Record<string, string>;
}

/** The servers that are not disabled. Refuses a file that is not in the form. */
export async function readMcpConfig(file: string): Promise<[name: string, ServerEntry][]> {
  const { data, error } = schema.safeParse(parse(file, await readUserFile(file, MAX_BYTES)));
  if (error !== undefined) {
    const faults = error.issues.map(({ path, message }) => `${path.join(".") || "it"} ${message}`);
    throw new MusterError("input", `In ${file}, ${faults.join("; ")}.`);
  }
  return Object.entries({ ...data.servers, ...data.mcpServers }).flatMap(([name, server]) =>
    server === null ? [] : [[name, server]],
  );
}

function parse(file: string, text: string): unknown {
  try {
    return JSON.parse(stripJsonComments(text, { trailingCommas: true }));
  } catch (error) {
    // The parser's message can quote the file, which may hold a key.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const where = position ? ` at line ${text.slice(0, Number(position)).split("\n").length}` : "";
    throw new MusterError("input", `${file} is not valid JSON${where}. Mend it, and try again.`);
  }
}

interface Surroundings {
  env: Environment;
  checkout: string;
  /** Is told of each value that came from a variable, which may be a secret. */
  onValue(name: string, value: string): void;
}

/** Throws, with the reason, if the server names what is not there. */
export async function fillIn(
  entry: ServerEntry,
  around: Surroundings,
): Promise<ProgramServer | HttpServer> {
  const fill = (text: string): string => withVariables(text, around);
  const fillAll = (fields: Record<string, string | null>): [string, string | undefined][] =>
    Object.entries(fields).map(([name, value]) => [name, value === null ? undefined : fill(value)]);
  if ("url" in entry) {
    const url = fill(entry.url);
    if (!URL.canParse(url) || !/^https?:/i.test(url))
      throw new Error("Its url must start with http:// or https://.");
    const headers = fillAll(entry.headers).flatMap(([name, value]) =>
      value ? [[name, value]] : [],
    );
    return { url: new URL(url), type: entry.type, headers: Object.fromEntries(headers) };
  }
  const { command, args, cwd, env, envFile, sandboxEnabled } = entry;
  const saved = envFile && (await readUserFile(resolve(around.checkout, fill(envFile)), MAX_BYTES));
  return {
    command: fill(command),
    args: args.map(fill),
    cwd: cwd && fill(cwd),
    env: { ...parseEnv(saved ?? ""), ...Object.fromEntries(fillAll(env)) },
    sandboxEnabled,
  };
}

const VARIABLE = /\$\{(?:(env|input):)?([\w./-]+)(?::-([^{}]*))?\}/g;

function withVariables(text: string, { env, checkout, onValue }: Surroundings): string {
  const home = env.HOME ?? homedir();
  const known = new Map([
    ["workspaceFolder", checkout],
    ["workspaceRoot", checkout],
    ["CLAUDE_PROJECT_DIR", checkout],
    ["workspaceFolderBasename", basename(checkout)],
    ["userHome", home],
    ["pathSeparator", "/"],
    ["/", "/"],
  ]);
  const lookUp = (
    _: string,
    kind: string | undefined,
    given: string,
    otherwise?: string,
  ): string => {
    // An editor would ask the person for an input.
    const name = kind === "input" ? given.toUpperCase().replace(/\W/g, "_") : given;
    const value = known.get(name) ?? (env[name] || (otherwise ?? env[name]));
    if (value === undefined) throw new Error(`It uses the variable ${name}, which is not set.`);
    if (!known.has(name)) onValue(name, value);
    return value;
  };
  return text.replace(/^~(?=\/|$)/, () => home).replace(VARIABLE, lookUp);
}
