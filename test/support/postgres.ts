import { execFileSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";

const DEBIAN = "/usr/lib/postgresql";

/** PostgreSQL and PgBouncer refuse to run as root. */
export const SERVER_USER = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

/**
 * A throwaway PostgreSQL that listens on a socket in its own folder, and with a `port` on loopback
 * too. `files` go in its data folder.
 */
export function startPostgres({ port = undefined, files = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "muster-pg-"));
  const bin = existsSync(DEBIAN) ? `${join(DEBIAN, readdirSync(DEBIAN).at(-1), "bin")}/` : "";
  const handOver = (path) => SERVER_USER.uid && chownSync(path, SERVER_USER.uid, SERVER_USER.gid);
  handOver(folder);
  chmodSync(folder, 0o700);
  const run = (program, ...args) =>
    execFileSync(bin + program, args, {
      ...SERVER_USER,
      cwd: folder,
      // On macOS the server does not start without a locale.
      env: { PATH: process.env.PATH, LC_ALL: "C", PGPORT: port },
      stdio: "pipe",
    });
  const data = join(folder, "data");
  const control = (...args) =>
    run(
      "pg_ctl",
      "-D",
      data,
      "-l",
      join(folder, "log"),
      "-w",
      "-o",
      `-c listen_addresses=${port ? "127.0.0.1" : ""} -k ${folder}`,
      ...args,
    );
  run("initdb", "-D", data, "-U", "muster", "-A", "trust", "-E", "UTF8", "--no-sync");
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(data, name), content, { mode: 0o600 });
    handOver(join(data, name));
  }
  control("start");
  let databases = 0;
  return {
    /** The URL of a new, empty database. */
    newDatabase() {
      const name = `store_${++databases}`;
      run("createdb", "-h", folder, "-U", "muster", name);
      return `postgres://muster@localhost/${name}?host=${folder}`;
    },
    restart: () => control("-m", "immediate", "restart"),
    stop() {
      control("-m", "immediate", "stop");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** One server for the tests of the enclosing suite. Gives a way to make a database on it. */
export function usePostgres() {
  let server: ReturnType<typeof startPostgres>;
  beforeAll(() => {
    server = startPostgres();
  });
  afterAll(() => server.stop());
  return () => server.newDatabase();
}
