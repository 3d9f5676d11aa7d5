import { type Command, Option } from "commander";
import { SETTING_FLAGS } from "../settings/flags.ts";

/** The settings that were typed as flags, by key, and not yet validated. */
export type GivenFlags = Record<string, string | string[] | boolean>;

/** Adds the settings' flags to a command, and gives a function that reads those that were typed. */
export function addSettingOptions(command: Command, when: "run" | "resume"): () => GivenFlags {
  const flags = SETTING_FLAGS.filter(({ onResume }) => when === "run" || onResume);
  const options = flags.map(({ key, flag, description, repeats }) => {
    const option = new Option(flag, description).helpGroup("Settings:");
    if (repeats) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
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
