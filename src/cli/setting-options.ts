import { type Command, Option } from "commander";
import { FLAG_GROUPS, SETTING_FLAGS, type SettingFlag } from "../settings/flags.ts";
import type { Declaration } from "./declarations.ts";

/** The settings that were typed as flags, by key, and not yet validated. */
export type GivenFlags = Record<string, string | string[] | boolean>;

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** In the order of their groups. */
export function settingFlagsOf(which: Declaration["settings"] = []): SettingFlag[] {
  const flags = SETTING_FLAGS.filter(({ key, onResume }) =>
    which === "resume" ? onResume : which === "run" || which.includes(key),
  );
  return Object.keys(FLAG_GROUPS).flatMap((name) => flags.filter(({ group }) => group === name));
}

/** Adds the settings' flags to a command, and gives a function that reads those that were typed. */
export function addSettingOptions(
  command: Command,
  which: NonNullable<Declaration["settings"]>,
): () => GivenFlags {
  const options = settingFlagsOf(which).map(({ key, flag, group, description, repeats }) => {
    const option = new Option(flag, description).helpGroup(`${FLAG_GROUPS[group]}:`);
    if (repeats) option.argParser(collect);
    command.addOption(option);
    return { key, name: option.attributeName() };
  });
  return () =>
    Object.fromEntries(
      options
        .filter(({ name }) => command.getOptionValueSource(name) === "cli")
        .map(({ key, name }) => [key, command.getOptionValue(name)]),
    );
}
