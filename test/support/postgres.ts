import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";

const DEBIAN = "/usr/lib/postgresql";

/** A throwaway PostgreSQL that listens only on a socket in its own folder. */
export function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "muster-pg-"));
  const bin = existsSync(DEBIAN) ? `${join(DEBIAN, readdirSync(DEBIAN).at(-1), "bin")}/` : "";
  // The server refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  chmodSync(folder, 0o700);
  const run = (program, ...args) =>
    execFileSync(bin + program, args, {
      ...user,
      cwd: folder,
      env: { PATH: process.env.PATH },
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
      `-c listen_addresses= -k ${folder}`,
      ...args,
    );
  run("initdb", "-D", data, "-U", "muster", "-A", "trust", "-E", "UTF8", "--no-sync");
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
