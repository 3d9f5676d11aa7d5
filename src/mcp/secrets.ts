import type { HttpServer, ProgramServer } from "./config.ts";

/** A shorter value, such as `true` or a port, would be found where it is not meant. */
const MIN_LENGTH = 6;
const SECRET_FLAG = /^--?[\w-]*(?:key|token|secret|password|header)[\w-]*(?:=(.*))?$/is;
const URL_PASSWORD = /(:\/\/[^\s:/@]*:)[^\s/@]+@/g;

/** What one server was given that may be a secret. A failing server often prints that. */
export class Secrets {
  readonly #names = new Map<string, string>();

  add(name: string, value: string): void {
    // The last word of `Bearer TOKEN` is printed without the first.
    for (const secret of [value, value.slice(value.lastIndexOf(" ") + 1)]) {
      if (secret.length >= MIN_LENGTH && !this.#names.has(secret)) this.#names.set(secret, name);
    }
  }

  /** Adds those that are written in the file itself. */
  addFrom(server: ProgramServer | HttpServer): void {
    const fields =
      "url" in server
        ? [...Object.entries(server.headers), ...server.url.searchParams]
        : [...Object.entries(server.env), ...secretArguments(server.args)];
    for (const [name, value = ""] of fields) this.add(name, value);
  }

  hiddenIn(text: string): string {
    const longestFirst = [...this.#names].sort(([a], [b]) => b.length - a.length);
    return longestFirst
      .reduce((rest, [secret, name]) => rest.replaceAll(secret, () => `[${name}]`), text)
      .replace(URL_PASSWORD, "$1[password]@");
  }
}

function secretArguments(args: readonly string[]): [string, string | undefined][] {
  return args.flatMap((arg, at) => {
    const flag = SECRET_FLAG.exec(arg);
    return flag ? [[arg.replace(/=.*/s, ""), flag[1] ?? args[at + 1]]] : [];
  });
}
