// The ways to a PostgreSQL: over TLS, and through PgBouncer. All are real, and on loopback.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openPostgres } from "../../src/store/postgres.ts";
import { makeStore, note, RUN } from "../store/setup.ts";
import { writeFiles } from "../support/checkout.ts";
import { freePort } from "../support/free-port.ts";
import { makeMuster, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { SERVER_USER, startPostgres } from "../support/postgres.ts";
import { tempFolder } from "../support/temp.ts";

const IS_ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";

needs("postgres", "openssl").describe("TLS", () => {
  const folder = mkdtempSync(join(tmpdir(), "muster-tls-"));
  const file = (name) => join(folder, name);
  let server: ReturnType<typeof startPostgres>;
  let port: number;
  let socketUrl: string;

  const openssl = (...args) => execFileSync("openssl", args, { cwd: folder, stdio: "pipe" });

  function certify(name, subject, ...more) {
    const key = ["-newkey", "rsa:2048", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-subj", `/CN=${subject}`, "-out", `${name}.crt`];
    openssl(...args, ...more);
    chmodSync(file(`${name}.key`), 0o600);
  }

  beforeAll(async () => {
    const signed = ["-CA", "root.crt", "-CAkey", "root.key"];
    certify("root", "Root");
    certify("other", "Another root");
    certify("server", "localhost", ...signed);
    certify("client", "muster", ...signed);
    writeFiles(folder, {
      "ca.conf": "[own]\ndatabase = revoked\ndefault_md = sha256\n",
      revoked: "",
    });
    const asRoot = "ca -config ca.conf -name own -cert root.crt -keyfile root.key";
    openssl(...`${asRoot} -revoke server.crt`.split(" "));
    openssl(...`${asRoot} -gencrl -crldays 1 -out revoked.crl`.split(" "));
    openssl(..."pkey -in client.key -aes256 -passout pass:dummy -out locked.key".split(" "));
    const copied = ["root.crt", "server.crt", "server.key"];
    port = await freePort();
    server = startPostgres({
      port,
      files: {
        ...Object.fromEntries(copied.map((name) => [name, readFileSync(file(name))])),
        "postgresql.auto.conf": "ssl = on\nssl_ca_file = 'root.crt'\nfsync = off\n",
        "pg_hba.conf": `
          local all all trust
          host store_1 all 127.0.0.1/32 trust
          hostssl store_2 all 127.0.0.1/32 trust
          hostnossl store_3 all 127.0.0.1/32 trust
          hostssl store_4 all 127.0.0.1/32 cert\n`,
      },
    });
    [socketUrl] = [1, 2, 3, 4].map(server.newDatabase);
  });
  afterAll(() => {
    server.stop();
    rmSync(folder, { recursive: true });
  });

  const DATABASES = { either: 1, tls: 2, plain: 3, certificate: 4 };
  const urlOf = (takes, query, host = "localhost") =>
    `postgres://muster@${host}:${port}/store_${DATABASES[takes]}?${query.replaceAll("@", `${folder}/`)}`;

  async function byMuster(url, env) {
    const database = await openPostgres(url, { env }).catch(() => undefined);
    if (database === undefined) return "refused";
    const { rows } = await sql.raw(IS_ENCRYPTED).execute(database.db).finally(database.close);
    return rows[0].ssl ? "encrypted" : "plain";
  }

  function byPsql(url, env) {
    const options = { env: { PATH: process.env.PATH, ...env }, encoding: "utf8" };
    const { stdout } = spawnSync("psql", ["-XAtc", IS_ENCRYPTED, url], options);
    return { t: "encrypted", f: "plain", "": "refused" }[stdout.trim()];
  }

  async function expectOfBoth(outcome, url, env = { HOME: tempFolder() }) {
    expect([await byMuster(url, env), byPsql(url, env)]).toEqual([outcome, outcome]);
  }

  test.each([
    ["either", "", "encrypted"],
    ["plain", "", "plain"],
    ["either", "sslmode=disable", "plain"],
    ["tls", "sslmode=disable", "refused"],
    ["either", "sslmode=allow", "plain"],
    ["tls", "sslmode=allow", "encrypted"],
    ["either", "sslmode=prefer", "encrypted"],
    ["either", "sslmode=prefer&sslrootcert=@other.crt", "plain"],
    ["either", "sslmode=require", "encrypted"],
    ["plain", "sslmode=require", "refused"],
    ["either", "sslmode=require&sslrootcert=@other.crt", "refused"],
    ["either", "sslmode=verify-ca", "refused"],
    ["either", "sslmode=verify-ca&sslrootcert=@other.crt", "refused"],
    ["either", "sslmode=verify-full", "refused"],
    ["either", "sslmode=verify-full&sslrootcert=@root.crt", "encrypted"],
    ["either", "sslmode=verify-full&sslrootcert=@root.crt&sslcrl=@revoked.crl", "refused"],
    ["certificate", "sslmode=require", "refused"],
    ["certificate", "sslcert=@client.crt&sslkey=@locked.key&sslpassword=dummy", "encrypted"],
    ["certificate", "sslcert=@client.crt&sslkey=@client.key", "encrypted"],
  ])("where the server takes %s, ?%s is %s, as it is for psql", (takes, query, outcome) =>
    expectOfBoth(outcome, urlOf(takes, query)),
  );

  test.each([
    ["require", "encrypted"],
    ["verify-ca", "encrypted"],
    ["verify-full", "refused"],
  ])("under a name that is not the certificate's, %s is %s", (mode, outcome) =>
    expectOfBoth(outcome, urlOf("either", `sslmode=${mode}&sslrootcert=@root.crt`, "127.0.0.1")),
  );

  test("psql's variables and usual files count, and the URL outranks them", async () => {
    const HOME = tempFolder();
    const env = { HOME, PGSSLMODE: "verify-full" };
    await expectOfBoth("refused", urlOf("either", ""), env);
    await expectOfBoth("plain", urlOf("either", "sslmode=disable"), env);
    await expectOfBoth("plain", `${socketUrl}&port=${port}`, env);
    await expectOfBoth("encrypted", urlOf("tls", ""), { ...env, PGSSLROOTCERT: file("root.crt") });
    writeFiles(join(HOME, ".postgresql"), {
      "root.crt": readFileSync(file("root.crt")),
      "postgresql.crt": readFileSync(file("client.crt")),
    });
    const withKey = { ...env, PGSSLKEY: file("client.key") };
    await expectOfBoth("encrypted", urlOf("certificate", ""), withKey);
  });

  test.each([
    ["sslmode=no-verify", "encrypted"],
    ["ssl=no-verify", "encrypted"],
    ["uselibpqcompat=true&sslmode=require", "encrypted"],
    ["ssl=true&sslrootcert=@root.crt", "encrypted"],
    ["ssl=true", "refused"],
    ["ssl=0", "plain"],
  ])("node-postgres's own ?%s is %s", async (query, outcome) => {
    expect(await byMuster(urlOf("either", query), { HOME: tempFolder() })).toBe(outcome);
  });

  test("the command prints no warning, and trusts the authorities that Node does", async () => {
    const { muster, env: own } = makeMuster();
    const status = (query, env = {}) =>
      muster(["status"], { env: { MUSTER_DATABASE_URL: urlOf("tls", query), ...env } });
    expect(await status("sslmode=require")).toMatchObject({ code: 0, stderr: "" });
    writeFiles(own.HOME, { ".postgresql/root.crt": readFileSync(file("other.crt")) });
    const trusted = { NODE_EXTRA_CA_CERTS: file("root.crt"), PGSSLMODE: "verify-full" };
    expect(await status("", trusted)).toMatchObject({ code: 0, stderr: "" });
  });

  test.each([
    ["sslmode=required", /"required". Use one of: disable, allow/],
    ["sslrootcert=@missing.crt", /sslrootcert .*missing.crt, which does not exist/],
    ["sslrootcert=@other.crt", /certificate.*; no pg_hba.conf entry/],
  ])("?%s is refused with its cause", async (query, words) => {
    const opening = openPostgres(urlOf("tls", query), { env: { HOME: tempFolder() } });
    await expect(opening).rejects.toThrow(words);
  });

  test("where only TLS is let in, one process hears of another's commit", () =>
    expectNews(urlOf("certificate", "sslcert=@client.crt&sslkey=@client.key")));
});

async function expectNews(url) {
  const { store, connect } = await makeStore(() => openPostgres(url));
  const heard = [];
  (await connect()).store.onChange((change) => heard.push(change));
  await until("it has heard", async () => {
    await store.write(RUN, (tx) => note(tx, "News"));
    return heard.length > 0;
  });
  expect(heard[0]).toMatchObject({ run: RUN });
}

needs("postgres", "pgbouncer").describe("PgBouncer", () => {
  let server: ReturnType<typeof startPostgres>;
  beforeAll(() => {
    server = startPostgres();
  });
  afterAll(() => server.stop());

  /** The URL of a new database, behind a PgBouncer that has its defaults but for `settings`. */
  async function pooled(settings = "") {
    const { pathname, searchParams } = new URL(server.newDatabase());
    const [folder, port] = [tempFolder(), await freePort()];
    chmodSync(folder, 0o755);
    writeFiles(folder, {
      users: '"muster" ""\n',
      ini: `[databases]\n* = host=${searchParams.get("host")}\n[pgbouncer]
listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =
auth_type = trust\nauth_file = users\n${settings}\n`,
    });
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    const child = spawn("pgbouncer", ["ini"], {
      ...SERVER_USER,
      cwd: folder,
      env,
      stdio: "ignore",
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await until("it listens", () => {
      const socket = connect(port, "127.0.0.1");
      return once(socket, "connect").then(
        () => socket.destroy(),
        () => false,
      );
    });
    return `postgres://muster@127.0.0.1:${port}${pathname}`;
  }

  test("with its defaults, one process hears of another's commit", async () =>
    expectNews(await pooled()));

  test("a machine that freezes in a transaction loses its run's lock", async () => {
    const url = await pooled();
    const { store, connect, events } = await makeStore(() => openPostgres(url));
    const other = await connect();
    const frozen = store.write(RUN, async (tx) => {
      note(tx, "Lost");
      await other.store.write(RUN, (next) => note(next, "Saved"));
    });
    await expect(frozen).rejects.toThrow("cannot be used");
    expect(await events()).toMatchObject([{ text: "Saved" }]);
  });

  test.each(["", "server_round_robin = 1"])("transaction mode is refused (%s)", async (more) => {
    const url = await pooled(`pool_mode = transaction\n${more}`);
    // The second finds the server connections that the first left.
    for (const _ of [1, 2]) await expect(openPostgres(url)).rejects.toThrow("pool_mode=session");
  });
});
