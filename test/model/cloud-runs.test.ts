// Whole runs of the built command, whose cloud packages are files of their own.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { makeMuster } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { chunks, eventStream, frame, signer, standIn } from "./cloud-wire.ts";
import { CLAUDE, GEMINI, GPT, ONE_CALL } from "./models.ts";
import { messages, textBlock, toolBlock } from "./streams.ts";
import { http } from "./wire.ts";

const ENOUGH = http(400, { message: "No more.", error: { code: 400, message: "No more." } });
const REPORT = messages([textBlock("Done.")]);
const run = (model, ...more) => ["run", "Go", "--model", model, "--no-review", ...more];

function allTextIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join();
}

needs("bubblewrap").test(
  "no cloud credential reaches a command, a setup, a check or the store",
  async () => {
    const muster = makeMuster({ ".gitignore": "*.json\n" });
    const { HOME, MUSTER_HOME } = muster.env;
    const named =
      `AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AWS_CONFIG_FILE
    AZURE_FEDERATED_TOKEN_FILE AZURE_CLIENT_CERTIFICATE_PATH CLOUDSDK_AUTH_ACCESS_TOKEN_FILE`.split(
        /\s+/,
      );
    const usual = [".aws/sso/cache/a", ".config/gcloud/a", ".azure/a", ".azd/a"];
    const secrets = `AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET
    AWS_CONTAINER_AUTHORIZATION_TOKEN AZURE_OPENAI_API_KEY AZURE_STORAGE_CONNECTION_STRING IDENTITY_HEADER
    IDENTITY_ENDPOINT MSI_ENDPOINT GOOGLE_VERTEX_API_KEY GOOGLE_CLOUD_KEYFILE_JSON ANTHROPIC_AUTH_TOKEN`.split(
      /\s+/,
    );
    const secret = "dummy-cloud-secret";
    const files = [...named, ...usual, "../project/key.json"];
    writeFiles(HOME, {
      ...Object.fromEntries(files.map((name) => [name, secret])),
      open: "ordinary-file",
    });
    const look = `env; cat ${[...files, "open"].map((name) => join(HOME, name)).join(" ")} 2>&1`;
    const isClean = `(${look}) > /tmp/seen; grep -q ordinary-file /tmp/seen && ! grep -q 'dummy-clou[d]' /tmp/seen`;
    const command = JSON.stringify({ command: `${look}; echo done > done.txt` });
    const answers = [messages([toolBlock(command)], "tool_use"), REPORT];
    const { url, requests } = await standIn(answers.map((events) => eventStream(chunks(events))));
    const env = {
      ...Object.fromEntries(named.map((name) => [name, join(HOME, name)])),
      ...Object.fromEntries(secrets.map((name) => [name, secret])),
      GOOGLE_APPLICATION_CREDENTIALS: "key.json",
      ANTHROPIC_CUSTOM_HEADERS: `X-Pass: ${secret}`,
      AWS_REGION: "us-east-1",
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
    };
    const args = run(
      "bedrock/us.anthropic.claude-opus-5-5",
      "--sandbox",
      "on",
      "--setup",
      isClean,
      "--check",
      isClean,
    );

    await muster.json([...args, "--detach"], 0, { env });
    const { tasks, usage } = await muster.json(["wait"]);

    expect(tasks[0].receipt.checks).toMatchObject([{ exit: 0 }]);
    expect(usage.usd).toBeGreaterThan(0);
    expect(signer(requests[1], secret)).toBe(`${secret} us-east-1 bedrock`);
    expect(requests[1].body).toMatch(/AWS_REGION=us-east-1.*ordinary-file/);
    expect(requests[1].body).not.toContain(secret);
    expect(allTextIn(MUSTER_HOME).includes(secret)).toBe(false);
  },
);

test("a missing region starts nothing, and a missing login waits until there is one", async () => {
  const muster = makeMuster();
  const at = { contentBlockIndex: 0 };
  const { url, requests } = await standIn([
    eventStream([
      frame("contentBlockDelta", { ...at, delta: { text: "Done." } }),
      frame("messageStop", { stopReason: "end_turn" }),
    ]),
  ]);
  const args = run("bedrock/amazon.nova-pro-v1:0", "--base-url", url);
  expect(await muster.muster(args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Set AWS_REGION"),
  });

  writeFiles(muster.env.HOME, { ".aws/config": "[default]\nregion = eu-west-1\n" });
  const { decisions } = await muster.json(args, 4);
  expect(decisions).toMatchObject([
    { kind: "auth", text: expect.stringContaining("aws configure") },
  ]);

  writeFiles(muster.env.HOME, {
    ".aws/credentials": "[default]\naws_access_key_id=FILE\naws_secret_access_key=dummy\n",
  });
  await muster.json(["answer", decisions[0].id, "retry"]);
  expect((await muster.json(["wait"])).report).toBe("Done.");
  expect(signer(requests[0], "dummy")).toBe("FILE eu-west-1 bedrock");
});

test.each([
  ["vertex/gemini-3.8-flash", GEMINI],
  ["vertex/claude-opus-5-5", CLAUDE],
])("the built command calls %s with an exchanged token", async (name, wire) => {
  const muster = makeMuster();
  const sts = await standIn([http(200, { access_token: "dummy-token", expires_in: 3600 })]);
  const { url, requests } = await standIn([ONE_CALL[wire], ENOUGH]);
  const credential_source = { file: join(muster.env.HOME, "token") };
  const login = {
    type: "external_account",
    audience: "a",
    subject_token_type: "jwt",
    token_url: sts.url,
    credential_source,
  };
  writeFiles(muster.env.HOME, { token: "dummy-jwt", "login.json": JSON.stringify(login) });
  const env = {
    GOOGLE_APPLICATION_CREDENTIALS: "~/login.json",
    GOOGLE_CLOUD_PROJECT: "p",
    GOOGLE_CLOUD_LOCATION: "global",
    GOOGLE_VERTEX_BASE_URL: url,
  };

  const { report, tasks } = await muster.json(run(name), 1, { env });

  expect([report, tasks[0].toolCalls]).toEqual([expect.stringContaining("No more."), 1]);
  expect(requests[1].headers.authorization).toBe("Bearer dummy-token");
});

needs("openssl").test(
  "the built command calls Azure with the token of a service principal",
  async () => {
    const muster = makeMuster();
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(muster.root, name));
    const make =
      "req -x509 -newkey rsa:2048 -nodes -subj /CN=entra -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...make.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
    const tls = { key: readFileSync(key), cert: readFileSync(cert) };
    const answer = (response, { url, headers }) => {
      const at = (name) => `https://${headers.host}/adfs/${name}`;
      const places = {
        issuer: at(""),
        token_endpoint: at("token"),
        authorization_endpoint: at("a"),
        jwks_uri: at("k"),
      };
      const grant = { token_type: "Bearer", access_token: "dummy-entra-token", expires_in: 3600 };
      http(200, url.startsWith("/adfs/token") ? grant : places)(response);
    };
    const entra = await standIn([answer], (listener) => createServer(tls, listener));
    const { url, requests } = await standIn([ONE_CALL[GPT], ENOUGH]);
    const env = {
      NODE_EXTRA_CA_CERTS: cert,
      AZURE_AUTHORITY_HOST: `https://127.0.0.1:${entra.port}`,
      // For any other tenant, the library asks Microsoft whether the authority is one of its own.
      AZURE_TENANT_ID: "adfs",
      AZURE_CLIENT_ID: "app",
      AZURE_CLIENT_SECRET: "dummy-client-secret",
      AZURE_OPENAI_ENDPOINT: url,
    };

    const { report, tasks } = await muster.json(run("azure/gpt-6.1-sol"), 1, { env });

    expect([report, tasks[0].toolCalls]).toEqual([expect.stringContaining("No more."), 1]);
    expect(entra.requests.at(-1).body).toContain("client_secret=dummy-client-secret");
    expect(requests[1]).toMatchObject({
      url: "/openai/v1/responses",
      headers: { authorization: "Bearer dummy-entra-token" },
    });
  },
);

test("a run shows its gateway, and is not resumed from a shell that lacks it", async () => {
  const muster = makeMuster();
  const [first, second] = [await standIn([ENOUGH]), await standIn([REPORT])];
  // Were the run to go to the vendor after all, it would get no further than this proxy.
  const key = { ANTHROPIC_API_KEY: "dummy-gateway-key", HTTPS_PROXY: first.url };
  const env = { ...key, ANTHROPIC_BASE_URL: first.url };

  const started = await muster.muster(["run", "Go", "--no-review"], { env });
  expect(started.stdout + started.stderr).toContain(`${first.url}/v1 for ${CLAUDE}`);
  expect((await muster.muster(["doctor"], { env })).stdout).toContain(`${first.url}/v1`);

  const refused = await muster.muster(["resume"], { env: key });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("ANTHROPIC_BASE_URL") });

  const moved = await muster.json(["resume"], 0, {
    env: { ...key, ANTHROPIC_BASE_URL: second.url },
  });
  expect(moved).toMatchObject({ report: "Done.", addresses: { [CLAUDE]: `${second.url}/v1` } });
});
