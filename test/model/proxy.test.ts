import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { proxyFor } from "../../src/model/proxy.ts";
import { CHAT, CLAUDE } from "./models.ts";
import { env, KEY, request } from "./wire.ts";

test.each([CLAUDE, CHAT])(
  "%s is called through HTTPS_PROXY, which never sees the key",
  async (name) => {
    const asked = [];
    const proxy = createServer().on("connect", ({ url, rawHeaders }, socket) => {
      asked.push([url, rawHeaders.join().includes(KEY)]);
      socket.end("HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n");
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const HTTPS_PROXY = `127.0.0.1:${proxy.address().port}`;
    const baseUrl = "https://model.invalid/v1";
    const model = await connectModel({ name, baseUrl, env: { ...env, HTTPS_PROXY } });

    const { failure } = await model.call(request());

    expect(failure).toMatchObject({ kind: "transient", message: expect.stringContaining("502") });
    expect(asked).toEqual([["model.invalid:443", false]]);
  },
);

test.each([
  ["https://api.model.invalid", "", true],
  ["https://api.model.invalid", "del.invalid", true],
  ["https://api.model.invalid", "localhost, Model.invalid", false],
  ["https://api.model.invalid", ".model.invalid", false],
  ["https://api.model.invalid", "*", false],
  ["http://127.0.0.1:8080", "", false],
])("%s with NO_PROXY=%j goes through the proxy: %s", async (url, NO_PROXY, isProxied) => {
  const agent = await proxyFor(url, { https_proxy: "http://proxy.invalid:3128", NO_PROXY });
  expect(agent !== undefined).toBe(isProxied);
});
