import { readFileSync } from "node:fs";
import { Option } from "commander";
import { expect, test } from "vitest";
import { durationMs } from "../../src/settings/duration.ts";
import { defaultSettings, SETTING_FLAGS } from "../../src/settings/flags.ts";
import { homeOf, userSettingsFile } from "../../src/settings/home.ts";
import { settingsFromValues } from "../../src/settings/layers.ts";
import { KINDS } from "../../src/settings/validate.ts";

const manual = readFileSync(new URL("../../docs/reference.md", import.meta.url), "utf8");

test("each key is its flag in snake case, repeats if it is a list, and is in the manual", () => {
  for (const { key, flag, repeats } of SETTING_FLAGS) {
    expect(new Option(flag).name().replace(/^no-/, "").replaceAll("-", "_")).toBe(key);
    expect(KINDS[key].schema.safeParse([]).success, key).toBe(repeats);
    expect(manual).toContain(`\`${key}\``);
  }
});

test("the defaults are valid settings, and an unknown key is not", () => {
  expect(settingsFromValues(defaultSettings(), "/")).toEqual(defaultSettings());
  expect(() => settingsFromValues({ job: 1 }, "/")).toThrow("not a setting");
});

test.each([
  ["0s", 0],
  ["90s", 90_000],
  ["1h30m", 5_400_000],
  [" 1H 30M ", 5_400_000],
  ["1.5h", 5_400_000],
  ["7d", 604_800_000],
])("the duration %j is %d ms", (text, ms) => {
  expect(durationMs(text)).toBe(ms);
});

test.each(["", "90", "1h30", "-5m", "500ms", "1,5h", "m", `${"9".repeat(30)}d`])(
  "%j is not a duration",
  (text) => {
    expect(() => durationMs(text)).toThrow("as in 90s, 30m");
  },
);

test.each([
  [{}, "/h/.local/state/muster"],
  [{ XDG_STATE_HOME: "/s", MUSTER_HOME: "" }, "/s/muster"],
  [{ XDG_STATE_HOME: "relative" }, "/h/.local/state/muster"],
  [{ XDG_STATE_HOME: "/s", MUSTER_HOME: "/m/" }, "/m"],
  [{ MUSTER_HOME: "~/m" }, "/h/m"],
])("with %j, Muster's home is %s", (env, home) => {
  expect(homeOf({ HOME: "/h", ...env })).toBe(home);
});

test("the person's own file is under XDG_CONFIG_HOME", () => {
  expect(userSettingsFile({ HOME: "/h", XDG_CONFIG_HOME: "/c" })).toBe("/c/muster/muster.toml");
});
