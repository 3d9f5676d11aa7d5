// A URL's TLS settings, read as psql reads them. node-postgres takes most modes for `verify-full`.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import pg from "pg";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/** What node-postgres's own parameter, `ssl`, stands for. */
const MODE_BY_SSL: Record<string, string> = {
  true: "verify-full",
  1: "verify-full",
  false: "disable",
  0: "disable",
  "no-verify": "no-verify",
};
/** Each file's name in `~/.postgresql`, for when neither the URL nor a variable gives one. */
const USUAL_FILES = {
  sslrootcert: "root.crt",
  sslcrl: "root.crl",
  sslcert: "postgresql.crt",
  sslkey: "postgresql.key",
};

/** The ways to connect that `url` allows, in the order in which to try them. */
export function waysToConnect(url: string, env: Environment): pg.ClientConfig[] {
  const [, address = url, query = ""] = /^(.*?)\?(.*)$/s.exec(url) ?? [];
  const others = query.split("&").filter((pair) => !/^(ssl\w*|uselibpqcompat)=/.test(pair));
  const connectionString = `${address}?${others.join("&")}`;
  const settings = new Settings(new URLSearchParams(query), env);
  const mode = settings.mode();
  const isSocket = new pg.Client({ connectionString, ssl: true }).host.startsWith("/");
  const sslnegotiation = settings.get("sslnegotiation");
  return (isSocket ? [false] : layersFor(mode, settings)).map((ssl) => ({
    connectionString,
    ssl,
    sslnegotiation: ssl && sslnegotiation === "direct" ? "direct" : "postgres",
  }));
}

function layersFor(mode: string, settings: Settings): (ConnectionOptions | false)[] {
  if (mode === "disable") return [false];
  const cert = settings.file("sslcert");
  const own = cert && { cert, key: settings.file("sslkey"), passphrase: settings.password };
  const secure = checksFor(mode, settings).map((check) => ({ ...own, ...check }));
  if (mode === "allow") return [false, ...secure];
  return mode === "prefer" ? [...secure, false] : secure;
}

/** Any one of these may vouch for the server. */
function checksFor(mode: string, settings: Settings): ConnectionOptions[] {
  // Anyone can get a certificate from one of Node's authorities, so the name must match too.
  const byNode = { rejectUnauthorized: true };
  const unchecked = { rejectUnauthorized: false };
  const named = settings.get("sslrootcert");
  if (mode === "no-verify") return [unchecked];
  if (named === "system") return [byNode];
  const ca = settings.file("sslrootcert");
  if (ca === undefined) return [mode.startsWith("verify") ? byNode : unchecked];
  const byRoot = {
    ca,
    crl: settings.file("sslcrl"),
    rejectUnauthorized: true,
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
  // The usual file may be there for another server.
  return named === undefined ? [byRoot, byNode] : [byRoot];
}

/** Each is the URL's parameter, or else psql's variable for it. */
class Settings {
  readonly #parameters: URLSearchParams;
  readonly #env: Environment;

  constructor(parameters: URLSearchParams, env: Environment) {
    this.#parameters = parameters;
    this.#env = env;
  }

  get(name: string): string | undefined {
    return this.#inUrl(name) ?? (this.#env[`PG${name.toUpperCase()}`] || undefined);
  }

  get password(): string | undefined {
    return this.#inUrl("sslpassword");
  }

  mode(): string {
    const isStrict =
      this.get("sslrootcert") === "system" || this.get("sslnegotiation") === "direct";
    const mode =
      this.#inUrl("sslmode") ??
      MODE_BY_SSL[this.#inUrl("ssl") ?? ""] ??
      this.get("sslmode") ??
      (isStrict ? "verify-full" : "prefer");
    if (MODES.includes(mode) || mode === "no-verify") return mode;
    const source = this.#inUrl("sslmode") ? "The sslmode in MUSTER_DATABASE_URL" : "PGSSLMODE";
    const text = `${source} is ${JSON.stringify(mode)}. Use one of: ${MODES.join(", ")}.`;
    throw new MusterError("input", text);
  }

  /** Only a file that the URL names must be there. */
  file(name: keyof typeof USUAL_FILES): Buffer | undefined {
    const path =
      this.get(name) ?? join(this.#env.HOME || homedir(), ".postgresql", USUAL_FILES[name]);
    if (existsSync(path)) return readFileSync(path);
    if (this.#inUrl(name) === undefined) return undefined;
    const text = `The ${name} in MUSTER_DATABASE_URL is ${path}, which does not exist. Give the file's absolute path.`;
    throw new MusterError("input", text);
  }

  #inUrl(name: string): string | undefined {
    return this.#parameters.getAll(name).at(-1) || undefined;
  }
}
