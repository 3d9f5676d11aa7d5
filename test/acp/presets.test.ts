import { join } from "node:path";
import { expect, test } from "vitest";
import { acpAgent } from "../../src/agent/outside/acp/acp-agent.ts";
import { ownPathsOf, PRESETS } from "../../src/agent/outside/acp/presets.ts";
import { paneAgent } from "../../src/agent/outside/pane/pane-agent.ts";
import { sandboxFor } from "../../src/agent/outside/turn.ts";
import { writeFiles } from "../support/checkout.ts";
import { tempFolder } from "../support/temp.ts";

test("Codex keeps the user's CODEX_CONFIG, but for the login shell", () => {
  const { CODEX_CONFIG } = PRESETS.codex.variables({
    CODEX_CONFIG: '{"model":"m","allow_login_shell":true}\r\n',
  });
  expect(JSON.parse(CODEX_CONFIG)).toEqual({ model: "m", allow_login_shell: false });
});

test("opencode gets the user's rules last and in their order, so that they win", () => {
  const own = { "*": "deny", bash: { "git *": "allow" } };
  const given = PRESETS.opencode.variables({ OPENCODE_PERMISSION: JSON.stringify(own) });
  expect(Object.entries(JSON.parse(given.OPENCODE_PERMISSION))).toEqual([
    ["bash*", "ask"],
    ["edit*", "ask"],
    ...Object.entries(own),
  ]);
});

test("Claude Code gets a Mac's keychain only where there is one, and no key takes its place", () => {
  const HOME = tempFolder();
  const keychains = join(HOME, "Library/Keychains");
  expect(ownPathsOf(PRESETS.claude, { HOME })).not.toContain(keychains);
  writeFiles(keychains, { "login.keychain-db": "" });
  expect(ownPathsOf(PRESETS.claude, { HOME })).toContain(keychains);
  expect(ownPathsOf(PRESETS.claude, { HOME, ANTHROPIC_API_KEY: "dummy" })).not.toContain(keychains);
});

test.each([
  ["", "https://api.openai.com/v1"],
  ['\uFEFF\r\nopenai_base_url = "http://gateway/v1"\r\n', "http://gateway/v1"],
  ['forced_login_method = "chatgpt"', undefined],
])("with the settings %j, Codex is to send a key to %s", (settings, address) => {
  const HOME = tempFolder();
  writeFiles(HOME, { ".codex/config.toml": settings });
  const request = PRESETS.codex.keyRequest({ HOME, OPENAI_API_KEY: "dummy" });
  expect(request?._meta.gateway.baseUrl).toBe(address);
});

test.each([
  [{}, "dummy"],
  [{ ".env": "GEMINI_API_KEY=own" }, undefined],
  [{ "settings.json": '{"security":{"auth":{"selectedType":"oauth-personal"}}}' }, undefined],
])("Gemini CLI with the files %j is given the key %s", (files, key) => {
  const HOME = tempFolder();
  writeFiles(join(HOME, ".gemini"), files);
  expect(PRESETS.gemini.variables({ HOME, GOOGLE_API_KEY: "dummy" }).GEMINI_API_KEY).toBe(key);
});

test.each(["{", "[]", "null", '"ask"'])("settings of %s are refused by name", (CODEX_CONFIG) => {
  expect(() => PRESETS.codex.variables({ CODEX_CONFIG })).toThrow("CODEX_CONFIG is not a JSON");
});

test.each([
  ["codex", "auto", "darwin", "off"],
  ["pane:codex", "auto", "darwin", "off"],
  ["codex", "on", "darwin", "on"],
  ["codex", "auto", "linux", "auto"],
  ["claude", "auto", "darwin", "auto"],
  ["pane:claude", "auto", "darwin", "auto"],
  ["acp:mine", "auto", "darwin", "auto"],
])("for %s, with --sandbox %s on %s, Muster's sandbox is %s", (name, setting, platform, chosen) => {
  const agent = (name.startsWith("pane:") ? paneAgent : acpAgent)(name, {});
  expect(sandboxFor(agent, setting, platform)).toBe(chosen);
});
