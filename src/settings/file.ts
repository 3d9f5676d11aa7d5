import { existsSync } from "node:fs";
import { parse, TomlError } from "smol-toml";
import { MusterError } from "../errors.ts";
import { readUserFile } from "./user-file.ts";

const MAX_BYTES = 1024 * 1024;

/** A settings file's keys and values, not yet validated. A missing file has none. */
export async function readSettingsFile(file: string): Promise<Record<string, unknown>> {
  if (!existsSync(file)) return {};
  try {
    return parse(await readUserFile(file, MAX_BYTES));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the parser's message quotes the file, which may hold a key.
    const reason = error.message.split("\n", 1).join("").replace("Invalid TOML document: ", "");
    throw new MusterError(
      "input",
      `${file} is not valid TOML at line ${error.line}, column ${error.column}: ${reason}. ` +
        'Write each setting once, as key = value, with text in straight quotes: timeout = "90m".',
    );
  }
}
