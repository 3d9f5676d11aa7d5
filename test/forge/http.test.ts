import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { forgeFetch, refusalOf, tokenIn } from "../../src/forge/http.ts";

let tokens = 0;

/** `reply` gives `[status, headers, body]`, or nothing to leave a request unanswered. */
async function serve(reply, manners = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const [status, headers, body] = reply(request) ?? [];
    if (status) response.writeHead(status, headers).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const token = `secret-${++tokens}`;
  const { signal: hurry } = new AbortController();
  const fetch = forgeFetch({ env: {}, hurry, howToLogIn: "Log in.", ...manners });
  const ask = (path = "/", init = {}) =>
    fetch(origin + path, {
      headers: { authorization: `token ${token}`, "private-token": token },
      ...init,
    });
  return { origin, requests, token, ask, text: async (...args) => (await ask(...args)).text() };
}

const tagsOf = (requests) => requests.map(({ headers }) => headers["if-none-match"]);

test("an answer that has not changed is given from memory, but not for another token", async () => {
  const { text, requests } = await serve(({ headers }) =>
    headers["if-none-match"] ? [304] : [200, { etag: '"1"' }, "first"],
  );
  const another = { headers: { authorization: "token another" } };
  expect([await text(), await text(), await text("/", another)]).toEqual(Array(3).fill("first"));
  expect(tagsOf(requests)).toEqual([undefined, '"1"', undefined]);
});

test("the answers used longest ago are forgotten first", async () => {
  const large = Buffer.alloc(9 * 1024 * 1024);
  const { ask, requests } = await serve(() => [200, { etag: '"1"' }, large]);
  for (const path of ["/a", "/b", "/b", "/a"]) await ask(path);
  expect(tagsOf(requests)).toEqual([undefined, undefined, '"1"', undefined]);
});

test("a full last page is asked for afresh, since another may now follow it", async () => {
  const { ask, requests } = await serve(() => [200, { etag: '"1"' }, "[1,2]"]);
  for (const size of [2, 2, 3, 3]) await ask(`/?per_page=${size}`);
  expect(tagsOf(requests)).toEqual([undefined, undefined, undefined, '"1"']);
});

const date = new Date(1_700_000_000_000).toUTCString();

test.each([
  [429, { "retry-after": "90" }, 90],
  [429, { date, "retry-after": new Date(1_700_000_070_000).toUTCString() }, 70],
  [403, { date, "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1700000120" }, 120],
  [429, { date, "ratelimit-remaining": "0", "ratelimit-reset": "1700000030" }, 30],
  [429, { ratelimit: '"baseline";r=0;t=45' }, 45],
  [429, {}, 60],
  [429, { "retry-after": "999999" }, 3600],
])("HTTP %i with %j leaves the forge alone for %i s", async (status, headers, seconds) => {
  const { ask, requests } = await serve(() => [status, headers]);
  await expect(ask()).rejects.toMatchObject({ trouble: "away", retryAfterMs: seconds * 1000 });
  await expect(ask("/other")).rejects.toMatchObject({ trouble: "away" });
  expect(requests).toHaveLength(1);
});

test.each([
  [401, "auth", /refused the token\. Log in\./],
  [502, "away", /HTTP 502: Not token \[token\]/],
  [403, "refused", /HTTP 403: Not token \[token\]/],
])(
  "HTTP %i is trouble of the kind %s, in words without the token",
  async (status, trouble, words) => {
    const { ask } = await serve(({ headers }) => [
      status,
      { "x-ratelimit-remaining": "10", "x-ratelimit-reset": "1700000120" },
      JSON.stringify({ message: `Not ${headers.authorization}` }),
    ]);
    const error = await ask().then(refusalOf, (thrown) => thrown);
    expect(error).toMatchObject({ trouble, message: expect.stringMatching(words) });
  },
);

test("a redirect keeps the token at home, and a write does not leave", async () => {
  const other = await serve(() => [200, {}, "there"]);
  const home = await serve(({ url }) => [307, { location: url === "/" ? "/next" : other.origin }]);
  expect(await home.text()).toBe("there");
  expect(home.requests[1].headers.authorization).toContain(home.token);
  expect(JSON.stringify(other.requests[0].headers)).not.toContain(home.token);
  await expect(home.ask("/", { method: "POST", body: "{}" })).rejects.toThrow(/--forge-url/);
  expect(other.requests).toHaveLength(1);
});

test("a long answer is refused, and of a long log the end is kept", async () => {
  const reply = () => [200, {}, `${"x".repeat(500_000)}the end`];
  const [file, log] = [
    await serve(reply, { mostBytes: 7 }),
    await serve(reply, { mostBytes: 7, keepsEnd: true }),
  ];
  await expect(file.ask()).rejects.toMatchObject({ trouble: "refused" });
  expect(await log.text()).toBe("the end");
});

test("a forge that hangs, or drops a write, is away and is not asked twice", async () => {
  const silent = await serve(() => undefined, { timeoutSeconds: 0.05 });
  await expect(silent.ask()).rejects.toThrow(/out of reach: no answer within/);
  const { ask, requests } = await serve((request) => void request.socket.destroy());
  await expect(ask("/", { method: "POST", body: "{}" })).rejects.toMatchObject({ trouble: "away" });
  expect(requests).toHaveLength(1);
});

test("a token is trimmed, and one that no header can hold is refused without being shown", () => {
  expect(tokenIn({ B: "\ufeffsecret\r\n" }, ["A", "B"], "")).toBe("secret");
  expect(() => tokenIn({ B: "secret\nmore" }, ["A", "B"], "Log in.")).toThrow(
    /^B holds more than a token\. Log in\.$/,
  );
});
