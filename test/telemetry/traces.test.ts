import { expect, test } from "vitest";
import { openContext } from "../../src/operations/open.ts";
import { ENCODINGS, requestOf } from "../../src/telemetry/otlp.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, call, say, verdict, write } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";
import { decode, startCollector } from "./collector.ts";

const ASK = "Add a private greeting";
const SCRIPT = {
  root: [
    bash("echo private > private.txt; env | grep OTEL_; exit 3"),
    call("cat /private", {}),
    say("The private work is done."),
    write("more.txt", "private"),
    say("More private work is done."),
  ],
  "review:root": [verdict("holds", "It is private.")],
};

/** `traced` does something in a Muster of its own, which it then closes. */
async function makeTraced(variables = {}, status: number | null = 200) {
  const collector = await startCollector(status);
  const library = await makeLibrary(SCRIPT);
  const env = { ...library.env, OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, ...variables };
  const traced = async (begin) => {
    const muster = await library.open({ env });
    const view = await muster.wait(await begin(muster));
    await muster.close();
    return view;
  };
  const settings = { ...library.settings, check: ["test -f private.txt"] };
  const run = () => traced((muster) => muster.start({ ask: ASK, settings }));
  const askMore = () => traced((muster) => muster.send({ task: "root", text: "More" }));
  const notices = async () =>
    (await library.events("notice")).map(({ text }) => text).filter((text) => /Traces/.test(text));
  return { ...library, env, collector, run, askMore, notices };
}

const named = (spans, name) => spans.filter((span) => span.name === name);

function pathsOf(spans) {
  const pathOf = ({ name, parentSpanId }) =>
    parentSpanId
      ? `${pathOf(spans.find(({ spanId }) => spanId === parentSpanId))} > ${name}`
      : name;
  return [...new Set(spans.map(pathOf))].sort();
}

test("protobuf, read by OpenTelemetry's definitions, says the same as JSON", () => {
  const attributes = {
    "error.type": "é".repeat(300),
    none: 0,
    below: -1,
    far: 2 ** 40,
    part: 0.25,
  };
  const span = { trace: "ab".repeat(16), id: "0c".repeat(8), name: "a", from: 1.8e12, to: 1.9e12 };
  const request = requestOf({ "service.name": "muster" }, [
    { ...span, attributes },
    { ...span, parent: "ef".repeat(8), isClient: true, attributes: { empty: "" } },
  ]);
  expect(decode(ENCODINGS.get("http/protobuf").encode(request))).toEqual(
    JSON.parse(ENCODINGS.get("http/json").encode(request)),
  );
});

test("a run is one trace of agents, chats, tools and checks, with nothing that anyone wrote", async () => {
  const { run, collector, model, top, events } = await makeTraced({
    OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Bearer%20hush, x-team = a=b",
    OTEL_RESOURCE_ATTRIBUTES: "team=tools",
  });
  const view = await run();
  const { spans, requests } = collector;
  const chat = `chat ${model.name.split("/")[1]}`;
  const below = (path) => `invoke_workflow muster > ${path}`;
  expect(pathsOf(spans)).toEqual([
    "invoke_workflow muster",
    below("check"),
    below("invoke_agent reviewer"),
    below(`invoke_agent reviewer > ${chat}`),
    expect.stringMatching(/ > execute_tool verdict$/),
    below("invoke_agent worker"),
    below(`invoke_agent worker > ${chat}`),
    below("invoke_agent worker > execute_tool bash"),
    below("invoke_agent worker > execute_tool unknown"),
  ]);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(named(spans, chat)[0].attributes).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "compatible",
    "gen_ai.usage.input_tokens": "100",
    "gen_ai.usage.cache_read.input_tokens": "30",
    "gen_ai.usage.output_tokens": "10",
  });
  expect(named(spans, "execute_tool unknown")[0].status).toEqual({ code: 2 });
  expect(named(spans, "invoke_workflow muster")[0].attributes).toMatchObject({
    "muster.run.id": view.run,
    "muster.status": "done",
    "muster.time.model_ms": String(view.time.model),
  });
  expect(JSON.stringify(spans)).not.toMatch(/private/i);
  expect(JSON.stringify(spans)).not.toContain(top);
  expect(requests[0]).toMatchObject({
    url: "/v1/traces",
    headers: { authorization: "Bearer hush", "x-team": "a=b" },
    resource: { "service.name": "muster", team: "tools" },
  });
  const [{ text: seenByAgent }] = await events("tool-ended");
  expect(seenByAgent).toContain("OTEL_RESOURCE_ATTRIBUTES");
  expect(seenByAgent).not.toContain("hush");
});

test("the ask, replies and commands are sent when they are asked for", async () => {
  const { run, collector } = await makeTraced({
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_SERVICE_NAME: "nightly",
  });
  await run();
  const of = (name) => named(collector.spans, name)[0].attributes;
  expect(JSON.parse(of("invoke_workflow muster")["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: ASK }] },
  ]);
  expect(of("invoke_agent worker")["gen_ai.output.messages"]).toContain("The private work");
  expect(of("execute_tool bash")["gen_ai.tool.call.arguments"]).toContain("echo private");
  expect(of("check")["muster.command"]).toBe("test -f private.txt");
  expect(collector.requests[0]).toMatchObject({
    headers: { "content-type": "application/json" },
    resource: { "service.name": "nightly" },
  });
});

test("a run that another process takes up goes on in its trace, and no span comes twice", async () => {
  const { run, askMore, collector } = await makeTraced();
  await run();
  await askMore();
  const { spans } = collector;
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(spans.length);
  expect(pathsOf(spans)).toContain(
    "invoke_workflow muster > invoke_workflow muster > invoke_agent worker > execute_tool write",
  );
});

test.each([
  [503, "answered with HTTP 503"],
  [null, "did not answer in time"],
])("a collector whose answer is %s is told of once, and gets all later", async (status, words) => {
  const { run, askMore, collector, notices } = await makeTraced({}, status);
  expect((await run()).status).toBe("done");
  expect(await notices()).toEqual([expect.stringContaining(words)]);
  collector.status = 200;
  await askMore();
  expect(named(collector.spans, "execute_tool bash")).toHaveLength(1);
  expect(named(collector.spans, "invoke_workflow muster")).toHaveLength(2);
});

test.each([
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, "must be http/protobuf or http/json"],
  [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "nowhere" }, "takes an address such as"],
])("%o is named as the fault, and the run is done", async (variables, words) => {
  const { run, notices } = await makeTraced(variables);
  expect((await run()).status).toBe("done");
  expect(await notices()).toEqual([expect.stringContaining(words)]);
});

test.each([
  { OTEL_EXPORTER_OTLP_ENDPOINT: "" },
  { OTEL_SDK_DISABLED: "TRUE" },
  { OTEL_TRACES_EXPORTER: "none" },
])("with %o there is no exporter", async (variables) => {
  const { top, env } = await makeTraced(variables);
  const { context, close } = await openContext({ cwd: top, env });
  await close();
  expect(context.exporter).toBeUndefined();
});

test("a supervisor in the background sends a plan's tasks, to the address for traces", async () => {
  const collector = await startCollector();
  const tasks = [{ id: "private-part", title: "A private part", description: "Write private.txt" }];
  const { settings } = await makeLibrary({
    root: [call("delegate", { tasks }), say("Done."), say("Done.")],
    "private-part": [write("private.txt", "a"), say("Done.")],
  });
  const { json, until } = makeMuster();
  const model = ["--model", settings.model, "--base-url", settings.base_url];
  await json(["run", ASK, ...model, "--no-review", "--detach"], 0, {
    env: { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/own` },
  });
  await until("the run's span has come", () => named(collector.spans, "invoke_workflow muster")[0]);
  expect(pathsOf(collector.spans)).toContain(
    "invoke_workflow muster > task > invoke_agent worker > execute_tool write",
  );
  expect(JSON.stringify(collector.spans)).not.toMatch(/private/i);
  expect(collector.requests[0].url).toBe("/own");
});
