import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Values by their dotted names, such as `user.name`. */
export type GitConfig = Readonly<Record<string, string>>;

export interface GitDirectory {
  objectFormat: string;
  /** Object folders to borrow from. */
  borrows: readonly string[];
  config: GitConfig;
  /** Commits by branch name. HEAD is `main`. */
  branches?: Readonly<Record<string, string>>;
  shallow?: string | undefined;
  /** Whether it must outlast a power cut. */
  durable?: boolean;
}

/** Git reads this form in config values and in lists of object folders. */
export function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

function formatConfig(config: GitConfig): string {
  const sections = Object.entries(config).map(([name, value]) => {
    const dot = name.lastIndexOf(".");
    return `[${name.slice(0, dot)}]\n\t${name.slice(dot + 1)} = ${quoted(value)}\n`;
  });
  return sections.join("");
}

/** What `git init` and several more commands would write, with no process and no templates. */
export function writeGitDirectory(path: string, spec: GitDirectory): void {
  const format: GitConfig =
    spec.objectFormat === "sha1"
      ? { "core.repositoryFormatVersion": "0" }
      : { "core.repositoryFormatVersion": "1", "extensions.objectFormat": spec.objectFormat };
  const files: Record<string, string> = {
    HEAD: "ref: refs/heads/main\n",
    config: formatConfig({ ...format, ...spec.config }),
    "objects/info/alternates": spec.borrows.map((folder) => `${quoted(folder)}\n`).join(""),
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
