import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { poster } from "../../src/model/post.ts";

const POSTING = { headers: { authorization: "key" }, body: "né" };

/**
 * Redirects `/?to=URL`, answers `/?status=N` with that status, and otherwise sends back the key and
 * the body, a byte at a time.
 */
async function startServer() {
  const paths = [];
  const server = createServer(async (request, response) => {
    paths.push(request.url);
    const query = new URL(request.url, "http://host").searchParams;
    if (query.has("to")) return response.writeHead(307, { location: query.get("to") }).end();
    if (query.has("status")) return response.writeHead(Number(query.get("status"))).end();
    const echo = Buffer.from(`${request.headers.authorization} ${await text(request)}`);
    for (const byte of echo) response.write(Buffer.of(byte));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, paths };
}

test("a redirect within a server is followed, with the key and the body", async () => {
  const { url } = await startServer();
  expect(await (await poster()(`${url}/?to=/moved`, POSTING)).text()).toBe("key né");
});

test("a kept connection that the server has closed is replaced, with no failure", async () => {
  const used = new WeakSet();
  let dropped = 0;
  const server = createServer(({ socket }, response) => {
    if (used.has(socket)) {
      dropped += 1;
      return socket.destroy();
    }
    used.add(socket);
    response.end("Hello");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const ask = async () =>
    (await poster()(`http://127.0.0.1:${server.address().port}`, POSTING)).text();
  expect([await ask(), await ask(), dropped]).toEqual(["Hello", "Hello", 1]);
});

test("a redirect to another server is not followed, so the key stays where it was sent", async () => {
  const [first, other] = await Promise.all([startServer(), startServer()]);
  expect((await poster()(`${first.url}/?to=${other.url}`, POSTING)).status).toBe(307);
  expect(other.paths).toEqual([]);
});

test.each([204, 304, 999])(
  "HTTP %i, which can hold no reply, fails by that name",
  async (status) => {
    const { url } = await startServer();
    await expect(poster()(`${url}/?status=${status}`, POSTING)).rejects.toThrow(`HTTP ${status}`);
  },
);
