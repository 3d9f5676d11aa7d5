import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../environment.ts";
import { Git } from "./git.ts";

/** Values by their dotted names, such as `user.name`. */
export type GitConfig = Readonly<Record<string, string>>;

/** Files of a git directory, by their paths in it. */
export type GitFiles = Readonly<Record<string, string | Buffer>>;

interface GitDirectory {
  objectFormat: string;
  /** Object folders to borrow from. */
  borrows: readonly string[];
  config: GitConfig;
  /** Commits by branch name. */
  branches?: Readonly<Record<string, string>>;
  /** Any others. Unless HEAD is among them, it is `main`. */
  files?: GitFiles;
  shallow?: string | undefined;
  /** Whether it must outlast a power cut. */
  durable?: boolean;
}

/** Git reads this form in config values and in lists of object folders. */
export function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** The parts of `remote.origin.url`. The name, which may hold dots, is empty in `core.eol`. */
interface SettingName {
  section: string;
  name: string;
  key: string;
}

function partsOf(dotted: string): SettingName {
  const [section = "", ...rest] = dotted.split(".");
  return { section, name: rest.slice(0, -1).join("."), key: rest.at(-1) ?? "" };
}

/** The settings for which `change` gives a value, with that value. */
export function mapConfig(
  config: GitConfig,
  change: (name: SettingName, value: string) => string | undefined,
): GitConfig {
  const entries = Object.entries(config).map(([name, value]) => [
    name,
    change(partsOf(name), value),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Gives git these settings on top of those in its files. */
export function configVariables(config: GitConfig): Environment {
  const entries = Object.entries(config);
  const variables = entries.flatMap(([name, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, name],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(entries.length) };
}

function formatConfig(config: GitConfig): string {
  const sections = Object.entries(config).map(([dotted, value]) => {
    const { section, name, key } = partsOf(dotted);
    return `[${name ? `${section} ${quoted(name)}` : section}]\n\t${key} = ${quoted(value)}\n`;
  });
  return sections.join("");
}

/** Git LFS reads this list by itself, and knows no quotes. */
function asAlternate(folder: string): string {
  return `${folder.includes("\n") ? quoted(folder) : folder}\n`;
}

/** Under `safe.bareRepository=explicit`, git uses a bare repository only if it is named. */
export function bareGit(gitDirectory: string, env: Environment): Git {
  return Git.at(gitDirectory, env).with({ GIT_DIR: gitDirectory });
}

export function configFileOf({
  objectFormat,
  config,
}: Pick<GitDirectory, "objectFormat" | "config">): string {
  const format: GitConfig =
    objectFormat === "sha1"
      ? { "core.repositoryFormatVersion": "0" }
      : { "core.repositoryFormatVersion": "1", "extensions.objectFormat": objectFormat };
  return formatConfig({ ...format, ...config });
}

/** What `git init` and several more commands would write, with no process and no templates. */
export function writeGitDirectory(path: string, spec: GitDirectory): void {
  const files: Record<string, string | Buffer> = {
    HEAD: "ref: refs/heads/main\n",
    config: configFileOf(spec),
    "objects/info/alternates": spec.borrows.map(asAlternate).join(""),
    ...spec.files,
  };
  if (spec.shallow) files.shallow = spec.shallow;
  for (const [name, commit] of Object.entries(spec.branches ?? {})) {
    files[`refs/heads/${name}`] = `${commit}\n`;
  }
  mkdirSync(join(path, "refs"), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content, { flush: spec.durable ?? false });
  }
}
