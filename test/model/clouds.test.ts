import { createHash, generateKeyPairSync, verify } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import https from "node:https";
import { connect as connectSocket } from "node:net";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { hasPrice } from "../../src/model/prices.ts";
import { routeOf } from "../../src/model/route.ts";
import { writeFiles } from "../support/checkout.ts";
import { NO_INSTANCE_LOGIN } from "../support/no-credentials.ts";
import { tempFolder } from "../support/temp.ts";
import { chunks, eventStream, frame, signer, standIn } from "./cloud-wire.ts";
import { GEMINI, ONE_CALL } from "./models.ts";
import { functionCall, messages, responses, toolBlock } from "./streams.ts";
import { answered, http, request } from "./wire.ts";

const BEDROCK = "bedrock/us.anthropic.claude-opus-5-5";
const SECRET = "dummy-secret-access-key";
const AWS_KEYS = {
  AWS_REGION: "eu-west-1",
  AWS_ACCESS_KEY_ID: "DUMMYID",
  AWS_SECRET_ACCESS_KEY: SECRET,
};
const IMAGE = { text: "a.png", image: { mediaType: "image/png", base64: "aW1hZ2U=" } };
const thinking = [
  { type: "thinking", thinking: "" },
  { type: "thinking_delta", thinking: "Hm, ünï." },
  { type: "signature_delta", signature: "SIGNED" },
];
const CLAUDE_CALL = messages([thinking, toolBlock('{"command":"ls"}')], "tool_use");
const BEDROCK_CALL = eventStream(chunks(CLAUDE_CALL));

afterEach(() => vi.unstubAllEnvs());

/** A home with these files. The clouds' libraries read the process's own variables. */
function machine(variables, files = {}) {
  const HOME = tempFolder();
  writeFiles(HOME, files);
  const own = typeof variables === "function" ? variables(HOME) : variables;
  const env = { ...NO_INSTANCE_LOGIN, HOME, ...own };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return env;
}

async function connect(name, answers, env, path = "") {
  const { url, requests } = await standIn(answers);
  const model = await connectModel({ name, baseUrl: url + path, env });
  return { model, requests, call: (more) => model.call(request(more)) };
}

/** Gives the second request, which answers the first reply's call with an image. */
async function converse({ call, requests }) {
  const { reply, usage, failure } = await call({ effort: "high" });
  expect(failure).toBeUndefined();
  expect(reply.parts.at(-1)).toMatchObject({ type: "call", name: "bash" });
  expect(usage.usd).toBeGreaterThan(0);
  await call({ effort: "high", history: answered(reply, undefined, IMAGE) });
  expect(requests[1].body).toContain(IMAGE.image.base64);
  return { ...requests[1], sent: JSON.parse(requests[1].body) };
}

function expectClaude({ sent }, anthropic_version) {
  expect(sent).toMatchObject({ anthropic_version, output_config: { effort: "high" } });
  expect(sent.system[0].cache_control).toEqual({ type: "ephemeral" });
  expect(sent.messages[1].content[0]).toEqual({
    type: "thinking",
    thinking: "Hm, ünï.",
    signature: "SIGNED",
  });
}

describe("Bedrock", () => {
  test("Claude is called with a signature, cache marks, effort, images and its own thinking", async () => {
    const cloud = await connect(BEDROCK, [BEDROCK_CALL], machine(AWS_KEYS));
    const second = await converse(cloud);
    expect(second.url).toBe("/model/us.anthropic.claude-opus-5-5/invoke-with-response-stream");
    expect(signer(second, SECRET)).toBe("DUMMYID eu-west-1 bedrock");
    expectClaude(second, "bedrock-2023-05-31");
    expect(cloud.model.contextTokens).toBe(1_000_000);
  });

  test("another model speaks Converse, and an ARN gives its region and its price", async () => {
    const arn = "arn:aws:bedrock:us-east-2:111122223333:inference-profile/us.amazon.nova-pro-v1:0";
    const at = { contentBlockIndex: 0 };
    const answer = eventStream([
      frame("contentBlockStart", { ...at, start: { toolUse: { toolUseId: "t1", name: "bash" } } }),
      frame("contentBlockDelta", { ...at, delta: { toolUse: { input: '{"command":"ls"}' } } }),
      frame("contentBlockStop", at),
      frame("messageStop", { stopReason: "tool_use" }),
      frame("metadata", { usage: { inputTokens: 900, outputTokens: 50, totalTokens: 950 } }),
    ]);
    const second = await converse(await connect(`bedrock/${arn}`, [answer], machine(AWS_KEYS)));
    expect(second.url).toBe(`/model/${encodeURIComponent(arn)}/converse-stream`);
    expect(signer(second, SECRET)).toBe("DUMMYID us-east-2 bedrock");
    expect(second.sent.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  });

  test("an API key is sent as a bearer, in place of a signature", async () => {
    const env = machine({ ...AWS_KEYS, AWS_BEARER_TOKEN_BEDROCK: "dummy-bearer" });
    const { call, requests } = await connect(BEDROCK, [BEDROCK_CALL], env);
    await call();
    expect(requests[0].headers.authorization).toBe("Bearer dummy-bearer");
  });

  test("a profile gives the region, and its credential_process the keys", async () => {
    const env = machine(
      { AWS_PROFILE: "work" },
      {
        ".aws/config":
          '[profile work]\r\nregion = ap-south-1\r\ncredential_process = cat "$HOME/keys"\r\n',
        keys: JSON.stringify({ Version: 1, AccessKeyId: "PROCESS", SecretAccessKey: SECRET }),
      },
    );
    const { call, requests } = await connect(BEDROCK, [BEDROCK_CALL], env);
    await call();
    expect(signer(requests[0], SECRET)).toBe("PROCESS ap-south-1 bedrock");
  });

  test("a web identity is exchanged once for the keys of its role", async () => {
    const keys = `<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>${SECRET}</SecretAccessKey>
      <SessionToken>dummy-session</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration>`;
    const action = "AssumeRoleWithWebIdentity";
    const xml = `<${action}Response><${action}Result><Credentials>${keys}</Credentials></${action}Result></${action}Response>`;
    const sts = await standIn([http(200, xml, { "content-type": "text/xml" })]);
    const variables = (home) => ({
      AWS_REGION: "us-east-1",
      AWS_ENDPOINT_URL_STS: sts.url,
      AWS_ROLE_ARN: "arn:aws:iam::111122223333:role/ci",
      AWS_WEB_IDENTITY_TOKEN_FILE: join(home, "token"),
    });
    const second = await converse(
      await connect(BEDROCK, [BEDROCK_CALL], machine(variables, { token: "dummy-jwt" })),
    );
    expect(sts.requests.map(({ body }) => body)).toEqual([expect.stringContaining("=dummy-jwt")]);
    expect(signer(second, SECRET)).toBe("ROLE us-east-1 bedrock");
    expect(second.headers["x-amz-security-token"]).toBe("dummy-session");
  });

  test("an SSO login that has expired names its command, and a new one is taken up", async () => {
    const roleCredentials = {
      accessKeyId: "SSO",
      secretAccessKey: SECRET,
      sessionToken: "dummy-session",
      expiration: 4e12,
    };
    const portal = await standIn([http(200, { roleCredentials })]);
    const cached = (expiresAt) => ({
      [`.aws/sso/cache/${createHash("sha1").update("team").digest("hex")}.json`]: JSON.stringify({
        accessToken: "dummy-sso",
        expiresAt,
      }),
    });
    const config = `[profile work]\nregion=us-east-1\nsso_session=team\nsso_account_id=1\nsso_role_name=Dev
[sso-session team]\nsso_region=us-east-1\nsso_start_url=${portal.url}\n`;
    const env = machine(
      { AWS_PROFILE: "work", AWS_ENDPOINT_URL: portal.url },
      { ".aws/config": config, ...cached("2020-01-01T00:00:00Z") },
    );
    const { call, requests } = await connect(BEDROCK, [BEDROCK_CALL], env);
    const { failure } = await call();
    expect(failure).toEqual({
      kind: "auth",
      message: expect.stringContaining("`aws sso login --profile work`"),
    });

    writeFiles(env.HOME, cached("2099-01-01T00:00:00Z"));
    expect((await call()).failure).toBeUndefined();
    expect(signer(requests[0], SECRET)).toBe("SSO us-east-1 bedrock");
  });

  test("a refusal that quotes the session token is shown without it", async () => {
    const token = "dummy-session-".repeat(60);
    const message = `The request signature we calculated does not match. x-amz-security-token:${token}`;
    const env = machine({ ...AWS_KEYS, AWS_SESSION_TOKEN: token });
    const { failure } = await (await connect(BEDROCK, [http(403, { message })], env)).call();
    expect(failure.kind).toBe("auth");
    expect(failure.message).toMatch(/token:\[key\] The login is AWS_ACCESS_KEY_ID/);
  });

  test.each([
    ["throttlingException", "Too many tokens, please wait before trying again.", "rate-limit"],
    [
      "modelStreamErrorException",
      "The system encountered an unexpected error during processing. Try your request again.",
      "transient",
    ],
    ["validationException", "Input is too long for requested model.", "overflow"],
  ])("a %s within a stream is sorted on both wires", async (type, message, kind) => {
    const answer = eventStream([frame(type, { message }, "exception")]);
    for (const name of [BEDROCK, "bedrock/amazon.nova-pro-v1:0"]) {
      const { failure } = await (await connect(name, [answer], machine(AWS_KEYS))).call();
      expect(failure).toEqual({ kind, message: expect.stringContaining(message) });
    }
  });

  test.each([
    [400, "The provided model identifier is invalid.", "unknown-model"],
    [
      400,
      "Invocation of model ID amazon.nova-2-lite-v1:0 with on-demand throughput isn’t supported. Retry your request with the ID or ARN of an inference profile that contains this model.",
      "unknown-model",
    ],
    [
      404,
      "Model use case details have not been submitted for this account. Fill out the Anthropic use case details form before using the model.",
      "auth",
    ],
  ])("HTTP %i with %j is %s", async (status, message, kind) => {
    const { call } = await connect(BEDROCK, [http(status, { message })], machine(AWS_KEYS));
    expect((await call()).failure.kind).toBe(kind);
  });

  test("a stream that ends within a message is tried again", async () => {
    const cut = eventStream([Buffer.concat(chunks(CLAUDE_CALL)).subarray(0, -20)]);
    const { failure } = await (await connect(BEDROCK, [cut], machine(AWS_KEYS))).call();
    expect(failure.kind).toBe("transient");
  });

  test("a stop does not wait for a program that fetches credentials", async () => {
    const config =
      '[default]\nregion=us-east-1\ncredential_process=while [ -e "$HOME/wait" ]; do sleep 0.1; done\n';
    const env = machine({}, { ".aws/config": config, wait: "" });
    const { call } = await connect(BEDROCK, [BEDROCK_CALL], env);
    await expect(call({ signal: AbortSignal.timeout(100) })).rejects.toThrow("timeout");
    rmSync(join(env.HOME, "wait"));
  });
});

describe("Vertex", () => {
  const PLACE = { GOOGLE_CLOUD_PROJECT: "my-app", GOOGLE_CLOUD_LOCATION: "us-east5" };
  const PATH = "/v1/projects/my-app/locations/us-east5/publishers";
  const GRANT = http(200, { access_token: "dummy-access-token", expires_in: 3600 });

  /** Application default credentials for a workload identity, whose token service is a stand-in. */
  async function federated(answers) {
    const sts = await standIn(answers);
    const env = machine(PLACE, { token: "dummy-jwt" });
    const credentials = {
      type: "external_account",
      audience: "pool",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: sts.url,
      credential_source: { file: join(env.HOME, "token") },
      quota_project_id: "payer",
    };
    const file = ".config/gcloud/application_default_credentials.json";
    writeFiles(env.HOME, { [file]: `\uFEFF${JSON.stringify(credentials)}\r\n` });
    return { env, sts };
  }

  test("Claude is called with one exchanged token, cache marks, effort, images and its own thinking", async () => {
    const { env, sts } = await federated([GRANT]);
    const second = await converse(
      await connect("vertex/claude-opus-5-5", [CLAUDE_CALL], env, "/v1"),
    );
    expect(second.url).toBe(`${PATH}/anthropic/models/claude-opus-5-5:streamRawPredict`);
    expect(second.headers).toMatchObject({
      authorization: "Bearer dummy-access-token",
      "x-goog-user-project": "payer",
    });
    expect(sts.requests.map(({ body }) => body)).toEqual([expect.stringContaining("=dummy-jwt")]);
    expectClaude(second, "vertex-2023-10-16");
  });

  test("Gemini gets its effort and its signature back, and a token that has run out is renewed", async () => {
    const { env } = await federated([http(200, { access_token: "brief", expires_in: 1 }), GRANT]);
    const cloud = await connect("vertex/gemini-3.8-flash", [ONE_CALL[GEMINI]], env, "/v1");
    const { url, sent } = await converse(cloud);
    expect(url).toBe(`${PATH}/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse`);
    expect(cloud.requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer brief",
      "Bearer dummy-access-token",
    ]);
    expect(sent.generationConfig.thinkingConfig.thinkingLevel).toBe("high");
    expect(sent.contents[1].parts[0].thoughtSignature).toBe("SIGNED");
  });

  /** The library's token address is fixed, so each connection that it opens is led to a stand-in. */
  async function loggedIn(credentials, answers) {
    const { port, requests } = await standIn(answers);
    const usual = https.globalAgent;
    const createConnection = () => connectSocket(port, "127.0.0.1");
    https.globalAgent = Object.assign(new https.Agent(), { createConnection });
    onTestFinished(() => {
      https.globalAgent = usual;
    });
    const variables = (home) => ({
      ...Object.fromEntries(
        ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"].map((name) => [name, ""]),
      ),
      GOOGLE_CLOUD_LOCATION: "us-east5",
      GOOGLE_APPLICATION_CREDENTIALS: join(home, "key.json"),
    });
    const env = machine(variables, { "key.json": JSON.stringify(credentials) });
    return {
      ...(await connect("vertex/claude-opus-5-5", [CLAUDE_CALL], env, "/v1")),
      grants: requests,
    };
  }

  test("a service account's file gives the project, and signs the request for a token", async () => {
    const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const private_key = privateKey.export({ type: "pkcs8", format: "pem" });
    const account = {
      type: "service_account",
      project_id: "my-app",
      client_email: "ci@my-app",
      private_key,
    };
    const { call, requests, grants } = await loggedIn(account, [GRANT]);
    await call();
    const [head, claims, signature] = new URLSearchParams(grants[0].body)
      .get("assertion")
      .split(".");
    expect(
      verify(
        "sha256",
        Buffer.from(`${head}.${claims}`),
        publicKey,
        Buffer.from(signature, "base64url"),
      ),
    ).toBe(true);
    expect(requests[0].url).toContain(PATH);
    expect(requests[0].headers.authorization).toBe("Bearer dummy-access-token");
  });

  test("a person's login that has expired names its command, and is read again afterwards", async () => {
    const user = {
      type: "authorized_user",
      client_id: "a",
      client_secret: "b",
      refresh_token: "c",
      quota_project_id: "my-app",
    };
    const expired = http(400, {
      error: "invalid_grant",
      error_description: "Token has been expired or revoked.",
    });
    const { call } = await loggedIn(user, [expired, GRANT]);
    expect((await call()).failure).toEqual({
      kind: "auth",
      message: expect.stringMatching(/invalid_grant.*`gcloud auth application-default login`/),
    });
    expect((await call()).failure).toBeUndefined();
  });

  test("an express key needs no project", async () => {
    const env = machine({ GOOGLE_VERTEX_API_KEY: "dummy-express" });
    const { url, headers } = await converse(
      await connect("vertex/gemini-3.8-flash", [ONE_CALL[GEMINI]], env, "/v1"),
    );
    expect(url).toBe("/v1/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse");
    expect(headers["x-goog-api-key"]).toBe("dummy-express");
  });

  test.each([
    [400, "auth"],
    [501, "transient"],
  ])("a token service that answers %i fails as %s", async (status, kind) => {
    const { env } = await federated([http(status, { error: "invalid_grant" })]);
    const { failure } = await (await connect("vertex/claude-opus-5-5", [CLAUDE_CALL], env)).call();
    expect(failure.kind).toBe(kind);
  });

  test("a key that is given in place of its file's name is not quoted", async () => {
    const env = machine({ ...PLACE, GOOGLE_APPLICATION_CREDENTIALS: '{"private_key":"dummy"}' });
    const { message } = await routeOf({ name: "vertex/gemini-3.8-flash", env }).catch(
      (error) => error,
    );
    expect(message).toContain("GOOGLE_APPLICATION_CREDENTIALS names cannot be read");
    expect(message).not.toContain("private_key");
  });
});

describe("Azure", () => {
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "SEALED" };
  const CALL = responses([reasoning, functionCall("{}")]);

  test("a deployment is treated and priced as the model that it serves", async () => {
    const env = machine({ AZURE_OPENAI_API_KEY: "dummy-azure" });
    const { url, headers, sent } = await converse(
      await connect("azure/prod=gpt-6.1-sol", [CALL], env, "/openai/v1"),
    );
    expect([url, headers["api-key"]]).toEqual(["/openai/v1/responses", "dummy-azure"]);
    expect(sent).toMatchObject({
      model: "prod",
      store: false,
      reasoning: { effort: "high" },
      prompt_cache_key: "run-root",
    });
    expect(sent.input).toContainEqual(expect.objectContaining({ encrypted_content: "SEALED" }));
    expect(await hasPrice("azure/prod")).toBe(false);
  });

  test("a token service that hangs up is tried again", async () => {
    const entra = await standIn([]);
    const env = machine({
      // The stand-in speaks no TLS.
      AZURE_AUTHORITY_HOST: `https://127.0.0.1:${entra.port}`,
      AZURE_TENANT_ID: "adfs",
      AZURE_CLIENT_ID: "app",
      AZURE_CLIENT_SECRET: "dummy-client-secret",
    });
    const { failure } = await (await connect("azure/prod", [CALL], env)).call();
    expect(failure.kind).toBe("transient");
  });

  test("the login of the az command is asked once for a token", async () => {
    const token = { accessToken: "dummy-entra-token", expires_on: 4e9 };
    const env = machine((home) => ({ AZURE_TOKEN_CREDENTIALS: "AzureCliCredential", PATH: home }));
    const script = `#!/bin/sh\necho "$@" >> "$HOME/asked"\necho '${JSON.stringify(token)}'\n`;
    writeFileSync(join(env.HOME, "az"), script, { mode: 0o755 });
    const { headers } = await converse(await connect("azure/gpt-6.1-sol", [CALL], env));
    expect(headers.authorization).toBe("Bearer dummy-entra-token");
    expect(readFileSync(join(env.HOME, "asked"), "utf8")).toMatch(
      /^account get-access-token .*cognitiveservices\.azure\.com\n$/,
    );
  });
});

test.each([
  [BEDROCK, { AWS_REGION: "us-east-1" }, "`aws sso login`"],
  [
    "vertex/gemini-3.8-flash",
    { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION: "global" },
    "`gcloud auth application-default login`",
  ],
  ["azure/prod", {}, "`az login`"],
])(
  "%s with no login sends nothing, and names the command that logs in",
  async (name, variables, command) => {
    const { call, requests } = await connect(name, [http(200, {})], machine(variables));
    expect((await call()).failure).toEqual({
      kind: "auth",
      message: expect.stringContaining(command),
    });
    expect(requests).toEqual([]);
  },
);

test.each([
  [BEDROCK, { AWS_DEFAULT_REGION: "eu-west-1" }, "https://bedrock-runtime.eu-west-1.amazonaws.com"],
  [
    "vertex/claude-opus-5-5",
    { ANTHROPIC_VERTEX_PROJECT_ID: "p", CLOUD_ML_REGION: "us-east5" },
    "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5",
  ],
  [
    "vertex/gemini-3.8-flash",
    { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION: "global" },
    "https://aiplatform.googleapis.com/v1/projects/p/locations/global",
  ],
  ["azure/prod", { AZURE_RESOURCE_NAME: "acme" }, "https://acme.openai.azure.com/openai/v1"],
])("%s with %j is at %s", async (name, variables, url) => {
  expect((await routeOf({ name, env: machine(variables) })).baseUrl).toBe(url);
});

test.each([
  [BEDROCK, {}, "Set AWS_REGION"],
  [BEDROCK, { AWS_REGION: "other.example/" }, 'cannot be "other.example/"'],
  ["vertex/gemini-3.8-flash", {}, "Set GOOGLE_CLOUD_PROJECT"],
  ["vertex/gemini-3.8-flash", { GOOGLE_CLOUD_PROJECT: "p" }, "Set GOOGLE_CLOUD_LOCATION"],
  ["azure/prod", {}, "Set AZURE_OPENAI_ENDPOINT"],
])("%s with %j is refused: %s", async (name, variables, advice) => {
  await expect(routeOf({ name, env: machine(variables) })).rejects.toThrow(advice);
});
