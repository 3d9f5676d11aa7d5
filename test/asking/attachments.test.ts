import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ELSE, scriptedAgent } from "../acp/agent.ts";
import { CHAT, MODELS, ONE_CALL } from "../model/models.ts";
import { ask, http, serve } from "../model/wire.ts";
import { IMAGES } from "../support/images.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, call, fail, inTurn, say, write } from "../support/model-server.ts";
import { tempFolder } from "../support/temp.ts";

const PNG = IMAGES["image/png"].toString("base64");
const shot = { name: "shot.png", bytes: IMAGES["image/png"] };
const log = { name: "crash.log", bytes: Buffer.from("LOG-LINE\n```\n") };
const overflow = fail(400, "Too long.", { code: "context_length_exceeded" });
const times = (part, { body }) => JSON.stringify(body).split(part).length - 1;
const pathIn = ({ heard }, name) => heard.match(new RegExp(`/\\S+-${name}`))[0];

async function runWith(scripts, attach, more = {}) {
  const library = await makeLibrary(scripts);
  const { muster, settings } = library;
  const started = await muster.start({ ask: "Fix it", attach, settings: { ...settings, ...more } });
  return { ...library, done: await muster.wait(started) };
}

test("attached files reach each conversation once, and a delegated task can read them", async () => {
  const part = { id: "part", title: "Part", description: "Look" };
  const { done, model } = await runWith(
    {
      root: inTurn(call("delegate", { tasks: [part] }), overflow, write("a", "a"), say("Done.")),
      part: [(request) => call("read", { path: pathIn(request, "crash.log") })],
    },
    [shot, log],
  );
  expect(done).toMatchObject({ status: "done", attachments: [{ name: "shot.png" }, { size: 13 }] });
  expect(done.tasks[0].compactions).toBe(1);
  for (const request of [...model.of("root"), model.of("review:root")[0]]) {
    expect([times(PNG, request), times("LOG-LINE", request)]).toEqual([1, 1]);
    expect(request.heard).toContain("````\nLOG-LINE\n```\n````");
  }
  expect(times(PNG, model.of("part")[0])).toBe(0);
  expect(model.of("part")[1].news).toContain("LOG-LINE");
});

test("a message's file outlives its original, leaves the history as it was, and counts to the limit", async () => {
  const file = join(tempFolder(), "long.txt");
  writeFileSync(file, `${"start\n".repeat(20_000)}MIDDLE\n${"end\n".repeat(20_000)}`);
  const look = (request) => bash(`grep MIDDLE ${pathIn(request, "long.txt")}`);
  const { muster, model } = await runWith({ root: [say("First."), look] }, [shot], {
    read_only: true,
  });
  await expect(
    muster.send({ task: "root", text: "No", attach: Array(20).fill(log) }),
  ).rejects.toThrow("21");
  const sent = await muster.send({ task: "root", text: "And this?", attach: [file] });
  rmSync(file);
  await muster.wait(sent);
  const [first, second, third] = model.requests;
  expect(second.body.messages.slice(0, 2)).toEqual(first.body.messages);
  expect(second.news).toMatch(/And this\?[\s\S]*middle is left out/);
  expect([second.news.includes("MIDDLE"), third.news.trim()]).toEqual([false, "MIDDLE"]);
});

test("files that overflow the first request are given as paths", async () => {
  const root = (request) => (times("LOG-LINE", request) > 0 ? overflow : say("Read."));
  const { done, model } = await runWith({ root }, [log], { read_only: true });
  expect(done).toMatchObject({ status: "done", report: "Read." });
  expect(model.requests[1].heard).toMatch(/Fix it[\s\S]*1-crash\.log/);
});

test("an ACP agent is sent images, and their paths alone once its model refuses one", async () => {
  const error = { code: -32603, message: "400 This model does not support image input" };
  const rules = [
    ["[image/png]", { error }],
    [ELSE, { say: "Read." }],
  ];
  const agent = scriptedAgent(rules, { takesImages: true });
  const { done } = await runWith({}, [shot, log], { ...agent.settings, read_only: true });
  expect(done).toMatchObject({ status: "done", report: "Read." });
  expect(agent.prompts()).toEqual(
    Array(2).fill(expect.stringMatching(/1-shot\.png[\s\S]*LOG-LINE/)),
  );
});

const images = [{ mediaType: "image/png", base64: PNG }];
const history = [ask, { role: "user", text: "Attached.", attached: { images } }];

test.each(MODELS)("%s is sent an attached image", async (name) => {
  const { call, bodies } = await serve(name, [ONE_CALL[name]]);
  await call({ history });
  expect(times(PNG, { body: bodies[0] })).toBe(1);
});

test.each([
  [400, "messages[1].content must be a string"],
  [500, "image input is not supported - hint: you may need to provide the mmproj"],
])(
  "a server that answers an attached image with %i %j is asked without it",
  async (status, message) => {
    const { call, bodies } = await serve(CHAT, [
      http(status, { error: { message } }),
      ONE_CALL[CHAT],
    ]);
    expect((await call({ history })).notices).toEqual([expect.stringMatching(/refused.*image/)]);
    expect(bodies[1].messages.at(-1).content).toMatch(/^Fix it\.\n\nAttached\.\n\(.*image/);
  },
);
