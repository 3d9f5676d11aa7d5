import { readFile, stat } from "node:fs/promises";
import { parse, TomlError } from "smol-toml";
import { codeOf, MusterError, messageOf } from "../errors.ts";

const MAX_BYTES = 1024 * 1024;

/** A settings file's keys and values, not yet validated. A missing file has none. */
export async function readSettingsFile(file: string): Promise<Record<string, unknown>> {
  try {
    const stats = await stat(file);
    // A cloned repository can make it a link to a device or a pipe, which would never end.
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > MAX_BYTES) throw new Error("it is larger than 1 MiB");
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
    // TOML keeps a carriage return in a multi-line string, where it would break a command.
    return parse(text.replace(/\r\n?/g, "\n"));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return {};
    throw new MusterError("input", explain(error, file), { cause: error });
  }
}

function explain(error: unknown, file: string): string {
  if (codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA") {
    return `${file} is not UTF-8 text. Save it as UTF-8.`;
  }
  if (error instanceof TomlError) {
    // The rest of the parser's message quotes the file, which may hold a key.
    const reason = error.message.split("\n", 1).join("").replace("Invalid TOML document: ", "");
    return (
      `${file} is not valid TOML at line ${error.line}, column ${error.column}: ${reason}. ` +
      'Write each setting once, as key = value, with text in straight quotes: timeout = "90m".'
    );
  }
  return `Cannot read ${file}: ${messageOf(error)}. Mend it or remove it.`;
}
