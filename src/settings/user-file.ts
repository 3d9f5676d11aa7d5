import { readFile, stat } from "node:fs/promises";
import { codeOf, MusterError, messageOf } from "../errors.ts";

/** A text file that a person wrote, with no byte-order mark and with plain line ends. */
export async function readUserFile(file: string, maxBytes: number): Promise<string> {
  try {
    const stats = await stat(file);
    // A cloned repository can make it a link to a device or a pipe, which would never end.
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > maxBytes) throw new Error(`it is larger than ${wordSize(maxBytes)}`);
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
    return text.replace(/\r\n?/g, "\n");
  } catch (cause) {
    throw new MusterError("input", wordFailure(file, cause), { cause });
  }
}

function wordFailure(file: string, cause: unknown): string {
  switch (codeOf(cause)) {
    case "ENOENT":
      return `Cannot read ${file}: there is no such file. Check the path.`;
    case "ERR_ENCODING_INVALID_ENCODED_DATA":
      return `${file} is not UTF-8 text. Save it as UTF-8.`;
    default:
      return `Cannot read ${file}: ${messageOf(cause)}. Mend it or remove it.`;
  }
}

function wordSize(bytes: number): string {
  return bytes < 1024 ** 2 ? `${bytes / 1024} KiB` : `${bytes / 1024 ** 2} MiB`;
}
