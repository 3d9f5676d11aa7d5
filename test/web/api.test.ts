import { readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, onTestFinished, test } from "vitest";
import { serveBoard } from "../../src/web/server.ts";
import { makeCheckout } from "../support/checkout.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, call, hang, say, startModel, verdict, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { delegate, task } from "../teams/team.ts";

const TWO_QUESTIONS = {
  root: [delegate(task("a"), task("b"))],
  a: [call("ask", { question: "Which colour?", to: "product-thinker" })],
  b: [call("ask", { question: "Which database?" })],
};

function clientOf(address, link) {
  const token = link && new URL(link).searchParams.get("token");
  const request = (route, { headers, ...init } = {}) =>
    fetch(new URL(route, address), {
      ...init,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    });
  const json = async (route, body) => {
    const response = await request(route, body && { method: "POST", body: JSON.stringify(body) });
    const result = await response.json();
    return response.ok ? result : { code: response.status, ...result };
  };
  /** The stream's messages so far. */
  const listen = async (route, headers) => {
    const left = new AbortController();
    onTestFinished(() => left.abort());
    const { body } = await request(route, { headers, signal: left.signal });
    const pieces = [];
    const collect = new WritableStream({ write: (piece) => void pieces.push(piece) });
    body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(collect)
      .catch(() => {});
    const messages = () =>
      [...pieces.join("").matchAll(/^(?:id: (\d+)\n)?data: (.*)\n\n/gm)].map(([, id, data]) => ({
        lastEventId: id,
        ...JSON.parse(data),
      }));
    return { messages, drop: () => left.abort() };
  };
  return { token, request, json, listen };
}

function boardAt(links, checkout) {
  const facilitator = clientOf(links.url, links.url);
  const thinker = clientOf(links.url, links.productThinkerUrl);
  const reaches = (run, status) =>
    until(status, async () => (await facilitator.json(`/api/runs/${run}`)).status === status);
  const startRun = async (settings) => {
    const body = { checkout: checkout.top, ask: "Paint the shed", settings };
    return (await facilitator.json("/api/runs", body)).run;
  };
  return { ...checkout, ...links, facilitator, thinker, reaches, startRun };
}

/** The built command's board, whose runs go on in processes of their own. */
async function serveByCommand(muster, args = ["web", "--port", "0"], env = {}) {
  const command = muster.start([...args, "--json"], { env });
  await until("it prints its links", () => command.output.stdout.includes("\n"));
  return { ...boardAt(JSON.parse(command.output.stdout.split("\n")[0]), muster), command };
}

/** A board that serves its runs itself, in this process, as the demo's does. It has no pages. */
async function serveHere(checkout, { url }) {
  const model = createOpenAICompatible({ name: "mine", baseURL: url })("own");
  const env = { ...checkout.env, MUSTER_SANDBOX: "off" };
  const { links, close } = await serveBoard({ cwd: checkout.top, env, model }, { port: 0 });
  onTestFinished(close);
  return boardAt(links, checkout);
}

test("a run is started, read and landed from the board", async () => {
  const model = await startModel({
    root: [say("Done."), write("paint.txt", "teal\n".repeat(200_000)), say("Painted.")],
    "review:root": [verdict("holds", "It is teal.")],
  });
  const env = { MUSTER_MODEL: model.name, MUSTER_BASE_URL: model.url, MUSTER_SANDBOX: "off" };
  const { facilitator, startRun, reaches, top } = await serveByCommand(
    makeMuster(),
    undefined,
    env,
  );
  const { json } = facilitator;
  expect((await json("/api/home")).checkouts).toMatchObject([{ path: top, mode: "managed" }]);
  const run = await startRun({ check: ["cat paint.txt"] });
  await reaches(run, "done");

  const root = `/api/runs/${run}/tasks/root`;
  expect(await json(root)).toMatchObject({
    description: "Paint the shed",
    agents: [{ role: "worker" }, { role: "reviewer" }],
    failedChecks: [{ command: "cat paint.txt", exit: 1 }],
    verdicts: [{ reason: "It is teal." }],
  });
  const [brief] = (await json(`${root}/transcript`)).entries[0].parts;
  expect(brief.text).toContain("# Task root");
  const review = await json(`${root}/transcript?agent=root.reviewer-1`);
  expect(review.entries[1].parts).toMatchObject([{ kind: "call", name: "verdict" }]);
  const { patch, isCut, size } = await json(`${root}/diff`);
  expect([isCut, patch.length <= 1_000_000, patch.slice(-6)]).toEqual([true, true, "+teal\n"]);
  expect(Object.values(size)).toContain(200_000);
  const { lanes } = await json(`/api/runs/${run}/timeline`);
  expect(lanes[0].spans.map(({ kind }) => kind).join()).toBe("work,check,work,check,review,queue");
  expect(await json(`/api/runs/${run}/land`, {})).toMatchObject({ onto: "main" });
  expect(statSync(join(top, "paint.txt")).size).toBe(1_000_000);
});

test("a run is given new limits, a message and a stop, and its stream resumes", async () => {
  const library = await makeLibrary({ root: [bash("true"), hang] });
  const { facilitator, startRun, reaches, model, events } = await serveHere(library, library.model);
  const { json, listen } = facilitator;
  const run = await startRun({ max_tokens: 1 });
  const first = await listen(`/api/runs/${run}/events`);
  await reaches(run, "limited");
  await until("it is told", () => first.messages().some(({ kind }) => kind === "limit-reached"));
  first.drop();
  const before = first.messages();

  expect(await json(`/api/runs/${run}/land`, {})).toMatchObject({ code: 409 });
  await json(`/api/runs/${run}/tasks/root/send`, { text: "Use teal" });
  await json(`/api/runs/${run}/resume`, { settings: { max_tokens: 100_000 } });
  await until("it hears", () => model.of("root").at(-1).heard.includes("Use teal"));
  const headers = { "last-event-id": before.at(-1).lastEventId };
  const second = await listen(`/api/runs/${run}/events?after=0`, headers);
  expect(await json(`/api/runs/${run}/stop`, {})).toMatchObject({ status: "stopped" });
  await until("it is told", () => second.messages().some(({ kind }) => kind === "task-ended"));

  const logged = await events();
  const streamed = () => [...before, ...second.messages()];
  await until("it has been told all", () => streamed().length >= logged.length);
  expect(streamed().slice(0, logged.length)).toMatchObject(logged);
});

test("the product thinker sees, hears of and answers only their own questions", async () => {
  const { facilitator, thinker, startRun, reaches, json, muster, url, productThinkerUrl, top } =
    await serveHere(makeMuster(), await startModel(TWO_QUESTIONS));
  const [theirChanges, ourChanges] = await Promise.all(
    [thinker, facilitator].map(({ listen }) => listen("/api/changes")),
  );
  await until("both listen", () => [theirChanges, ourChanges].every((it) => it.messages()[0]));
  const run = await startRun({ review: false });
  await reaches(run, "waiting");
  await until("both hear", () => [theirChanges, ourChanges].every((it) => it.messages()[1]));
  expect(ourChanges.messages()[0].changed).toEqual(["inbox", "home", "ended"]);
  expect(theirChanges.messages().map(({ changed }) => changed)).toEqual([["inbox"], ["inbox"]]);

  const questions = await thinker.json("/api/inbox");
  expect(questions).toMatchObject([{ text: "Which colour?", ask: null }]);
  expect(JSON.stringify(questions)).not.toContain(top);
  const inbox = await json(["inbox"]);
  const links = Object.fromEntries(inbox.map(({ to, link }) => [to, link]));
  expect(links).toEqual({ facilitator: url, "product-thinker": productThinkerUrl });
  for (const command of ["status", "log"]) {
    expect((await muster([command, run, "--json"])).stdout).not.toContain("token=");
  }

  const [base, root] = [`/api/runs/${run}`, `/api/runs/${run}/tasks/root`];
  const ours = inbox.find(({ to }) => to === "facilitator").id;
  const reads = [base, `${base}/events`, `${base}/timeline`, root, `${root}/diff`, "/api/home"];
  reads.push(`${base}/notices`, `${root}/transcript`, `/api/changes?run=${run}`, "/api/runs/x");
  for (const route of reads) {
    expect((await thinker.json(route)).code, route).toBe(403);
  }
  const writes = ["/api/runs", `${base}/stop`, `${base}/resume`, `${base}/land`, `${root}/send`];
  for (const route of [...writes, `/api/decisions/${ours}/answer`, "/api/decisions/d99/answer"]) {
    expect((await thinker.json(route, { text: "No" })).code, route).toBe(403);
  }
  const answer = () => thinker.json(`/api/decisions/${questions[0].id}/answer`, { text: "Teal" });
  expect(await answer()).toEqual({ id: questions[0].id });
  expect(await answer()).toEqual({
    code: 400,
    error: expect.stringMatching(/did not count. It had been answered already/),
  });
});

test("each person is notified with their own link, which stays out of the log", async () => {
  const model = await startModel(TWO_QUESTIONS);
  const board = await serveHere(makeMuster(), model);
  const { json, muster, facilitator, root, url, productThinkerUrl } = board;
  const flags = ["--notify", `tee ${root}/ours >&2; exit 1`];
  flags.push("--notify-product-thinker", `tee ${root}/theirs >&2; exit 1`);
  const args = ["run", "Paint the shed", ...model.flags, "--sandbox", "off", ...flags];
  const { run } = await json(args, 4);
  const notices = async () => (await facilitator.json(`/api/runs/${run}/notices`)).notices;
  await until("both failures are logged", async () => (await notices()).length === 2);
  expect((await muster(["log", "--json"])).stdout.split("[token]")).toHaveLength(3);
  const linkIn = (file) => JSON.parse(readFileSync(join(root, file), "utf8")).link;
  expect([linkIn("ours"), linkIn("theirs")]).toEqual([url, productThinkerUrl]);
});

test("a request that is not in order gets a reason, and starts nothing", async () => {
  const { facilitator, url, top, root } = await serveHere(makeCheckout(), await startModel());
  const { json, request } = facilitator;
  const post = async (body, more) =>
    (await request("/api/runs", { method: "POST", body, ...more })).status;
  expect((await clientOf(url).json("/api/me")).code).toBe(401);
  expect((await clientOf(url, `${url}x`).json("/api/me")).code).toBe(401);
  expect(await post("{}", { headers: { origin: "https://other.example" } })).toBe(403);
  expect([await post("{"), await post("[]")]).toEqual([400, 400]);
  const body = Buffer.from(JSON.stringify({ checkout: top, ask: "café" }), "latin1");
  const misread = await request("/api/runs", { method: "POST", body });
  expect([misread.status, await misread.text()]).toEqual([
    400,
    expect.stringContaining("not UTF-8"),
  ]);
  const large = "x".repeat(22 * 1024 * 1024 + 1);
  expect(await post(large)).toBe(413);
  expect(await post(new Blob([large]).stream(), { duplex: "half" })).toBe(413);
  for (const [change, reason] of [
    [{ checkout: root }, "has not been used"],
    [{ ask: " " }, "is empty"],
    [{ settings: { sandbox: "off" } }, "is refused"],
    [{ settings: null }, "must be an object"],
  ]) {
    const failure = await json("/api/runs", { checkout: top, ask: "Paint it", ...change });
    expect(failure).toEqual({ code: 400, error: expect.stringContaining(reason) });
  }
  for (const route of ["/api/runs/none", "/api/none", "/assets/none.js"]) {
    expect(await json(route)).toEqual({ code: 404, error: expect.any(String) });
  }
  const { headers } = await request("/api/me");
  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'(?!.*unsafe)/);
  expect(headers.get("referrer-policy")).toBe("no-referrer");
  expect(headers.get("cache-control")).toBe("no-store");
  expect((await json("/api/home")).runs).toEqual([]);
});

test("links outlive a restart, name the tunnel, and end when new ones are made", async () => {
  const { facilitator, url, command, start, env, muster } = await serveByCommand(makeMuster());
  const statusAs = (host, address) =>
    new Promise((resolve) => {
      const headers = { host, authorization: `Bearer ${facilitator.token}` };
      get(new URL("/api/me", address), { headers, agent: false }, (it) => resolve(it.statusCode));
    });
  expect(await statusAs("board.example", url)).toBe(403);
  expect((await muster(["web", "--port", new URL(url).port])).stderr).toContain("another --port");
  expect((await muster(["web", "--public-url", "board.example/x"])).code).toBe(2);
  await facilitator.listen("/api/changes");
  expect(await command.kill("SIGINT")).toMatchObject({ code: 130, stderr: "" });

  const open = async (...flags) => {
    const { output } = start(["web", "--port", "0", ...flags]);
    const [, address] = await until("it listens", () => output.stdout.match(/on (http\S+)\. /));
    return { address, printed: output.stdout };
  };
  const { address, printed } = await open("--public-url", "https://Board.example/");
  expect(printed).toContain(` https://board.example/?token=${facilitator.token}\n`);
  expect(await statusAs("board.example", address)).toBe(200);
  expect(await statusAs("other.example", address)).toBe(403);
  await open("--new-tokens");
  expect(await statusAs("board.example", address)).toBe(401);
  const file = join(env.MUSTER_HOME, "web.json");
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, "utf8")).not.toContain(facilitator.token);
});

test("both pages load only the board's own files, compressed", async () => {
  const { url, productThinkerUrl } = await serveByCommand(makeMuster());
  const page = await (await fetch(url)).text();
  expect(await (await fetch(productThinkerUrl)).text()).toBe(page);
  const files = [...page.matchAll(/(?:src|href)="(?!data:)([^"]+)"/g)].map(([, path]) => path);
  expect(files.length).toBeGreaterThan(1);
  for (const path of files) {
    expect(path).toMatch(/^\/assets\//);
    const packed = await fetch(new URL(path, url));
    const plain = await fetch(new URL(path, url), { headers: { "accept-encoding": "identity" } });
    expect([packed, plain].map((it) => it.headers.get("content-encoding"))).toEqual(["gzip", null]);
    expect(packed.headers.get("content-type")).toMatch(/^text\/(javascript|css)/);
    expect(packed.headers.get("cache-control")).toContain("immutable");
    expect(await packed.text()).toBe(await plain.text());
  }
});

test("the demo stays on the board until Ctrl-C", async () => {
  const muster = makeMuster();
  const env = { TMPDIR: muster.root };
  const { facilitator, command } = await serveByCommand(muster, ["demo", "--web"], env);
  await until("it has ended", () => command.output.stderr.includes("stays open"));
  expect((await facilitator.json("/api/home")).runs).toMatchObject([{ status: "done" }]);
  expect((await command.kill("SIGINT")).code).toBe(130);
});
