import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readMcpConfig } from "../../src/mcp/config.ts";
import { readPlanFile } from "../../src/operations/plan-file.ts";
import { readHookEvent } from "../../src/panes/hook-events.ts";
import { PANE_STATES, recordOf } from "../../src/panes/record.ts";
import { readDefinitions } from "../../src/project/definition-files.ts";
import { loadSettings } from "../../src/settings/layers.ts";
import { writeFiles } from "../support/checkout.ts";
import { tempFolder } from "../support/temp.ts";

const SEEDED = { seed: 1, numRuns: 150 };

const anyText = fc.string({ unit: "binary", maxLength: 30 });
const anyValue = fc.oneof(anyText, fc.jsonValue({ maxDepth: 1 }), fc.constantFrom(...PANE_STATES));

test("whatever a backend says becomes a record of plain text with a known state, or none", () => {
  const fields = fc.record({
    pane: anyValue,
    workspace: anyValue,
    to: anyValue,
    agent: anyValue,
    detail: anyValue,
  });
  const holds = (given) => {
    const record = recordOf(given);
    if (record === undefined) return;
    expect(record.pane).not.toBe("");
    expect(PANE_STATES).toContain(record.to);
    expect(Object.values(record).join("")).not.toMatch(/\p{Cc}/u);
    expect(recordOf({ ...given, detail: "blocked" }).to).toBe(record.to);
    expect(recordOf(record)).toEqual(record);
  };
  fc.assert(fc.property(fields, holds), SEEDED);
});

test("a hook's input of any shape gives a known state, or is ignored", () => {
  const names = fc.constantFrom(
    "PermissionRequest",
    "PreToolUse",
    "Notification",
    "Stop",
    "StopFailure",
    "UserPromptSubmit",
  );
  const fields = [
    "tool_name",
    "tool_input",
    "message",
    "notification_type",
    "cwd",
    "background_tasks",
    "source",
  ];
  const event = fc.record({
    hook_event_name: names,
    ...Object.fromEntries(fields.map((name) => [name, anyValue])),
  });
  const holds = (input) => {
    expect([undefined, ...PANE_STATES]).toContain(readHookEvent(input)?.to);
  };
  fc.assert(fc.property(fc.oneof(event, anyValue), holds), SEEDED);
});

const words = fc.stringMatching(/^[A-Za-zé][A-Za-z0-9é ]{0,20}[a-z]$/);
const READERS = {
  "plan.yaml": {
    read: (folder) => readPlanFile(join(folder, "plan.yaml"), ["general"]),
    text: (word) =>
      stringify({
        tasks: [{ id: "a", title: word, description: `${word}\n${word}\n`, checks: [word] }],
      }),
  },
  "muster.toml": {
    read: (checkout) => loadSettings({ given: {}, checkout, env: { HOME: checkout } }),
    text: (word) => `jobs = 3\ncheck = ["${word}"]\nsetup = """\n${word}\n${word}"""\n`,
  },
  ".muster/agents/a.md": {
    read: (checkout) => readDefinitions({ checkout, env: { HOME: checkout } }),
    text: (word) =>
      `---\nname: a\ndescription: ${word}\ntools: read, bash\n---\n${word}\n${word}\n`,
  },
  "mcp.json": {
    read: (folder) => readMcpConfig(join(folder, "mcp.json")),
    text: (word) => JSON.stringify({ mcpServers: { a: { command: word } } }, null, 2),
  },
};

test.each(Object.entries(READERS))(
  "%s reads the same however it was saved",
  async (name, { read, text }) => {
    const folder = tempFolder();
    const saving = fc.record({
      mark: fc.constantFrom("", "\uFEFF"),
      end: fc.constantFrom("\n", "\r\n"),
      tail: fc.constantFrom("", "\n\n"),
    });
    const holds = async (word, { mark, end, tail }) => {
      writeFiles(folder, { [name]: text(word) });
      const clean = await read(folder);
      expect(JSON.stringify(clean)).toContain(word);
      writeFiles(folder, { [name]: mark + (text(word) + tail).replaceAll("\n", end) });
      expect(await read(folder)).toEqual(clean);
    };
    await fc.assert(fc.asyncProperty(words, saving, holds), { ...SEEDED, numRuns: 40 });
  },
);

test.each(Object.entries(READERS))(
  "a damaged %s is read, or gets an error that names it",
  async (name, { read, text }) => {
    const folder = tempFolder();
    const whole = Buffer.from(text("Some words"));
    writeFiles(folder, { [name]: whole });
    const holds = async (at, cut, bytes) => {
      writeFileSync(
        join(folder, name),
        Buffer.concat([whole.subarray(0, at), bytes, whole.subarray(at + cut)]),
      );
      const error = await read(folder).then(
        () => undefined,
        (thrown) => thrown,
      );
      if (error)
        expect(error).toMatchObject({ kind: "input", message: expect.stringContaining(name) });
    };
    const damage = [fc.nat(whole.length), fc.nat(8), fc.uint8Array({ maxLength: 3 })];
    await fc.assert(fc.asyncProperty(...damage, holds), SEEDED);
  },
);
