// The form that a repository wants its pull requests described in.

import { isRecord } from "../json.ts";
import { parseTypedYaml } from "../settings/typed-yaml.ts";
import { paragraphs } from "../text.ts";
import { splitFrontMatter } from "./front-matter.ts";
import type { Project } from "./project.ts";

const MOST_CHARACTERS = 16_000;

const NAME = "pull_request_template";
const FOLDER = String.raw`(?:(?:\.github/|docs/)?${NAME}|\.gitlab/merge_request_templates)/`;

/** Where GitHub, GitLab, Gitea and Forgejo look. The first place that has one counts. */
const PLACES = [
  String.raw`\.(?:forgejo|gitea)/${NAME}\.(?:md|ya?ml)`,
  String.raw`\.gitlab/merge_request_templates/default\.md`,
  ...[String.raw`\.github/`, "", "docs/"].map((at) => String.raw`${at}${NAME}(?:\.md|\.txt)?`),
  String.raw`(?:\.github/)?${NAME}\.ya?ml`,
  String.raw`${FOLDER}(?:default|${NAME})\.md`,
  String.raw`${FOLDER}[^/.][^/]*\.md`,
].map((place) => new RegExp(`^${place}$`, "i"));

interface FoundTemplate {
  /** As Markdown, with plain line ends and no front matter. */
  template?: string;
  /** Why none is followed, although the repository has one. */
  notice?: string;
}

export async function findTemplate(project: Project): Promise<FoundTemplate> {
  const named = project.files.filter((path) => /(?:pull|merge)_request_template/i.test(path));
  const found = PLACES.map((place) => named.filter((path) => place.test(path)));
  const [path, ...others] = found.find((paths) => paths.length > 0) ?? [];
  if (path === undefined) return {};
  if (others.length > 0 && /templates?\//i.test(path))
    return unused(`${path} is one of several, and none is named default.md`);
  const text = (await project.read(path).catch(() => undefined))?.replace(/\r\n?/g, "\n");
  if (text === undefined) return unused(`${path} cannot be read`);
  if (/[\0\uFFFD]/.test(text)) return unused(`${path} is not UTF-8 text`);
  if (text.length > MOST_CHARACTERS) return unused(`${path} is over ${MOST_CHARACTERS} characters`);
  const template = /\.ya?ml$/i.test(path) ? fromFields(text) : splitFrontMatter(text).body;
  return template ? { template } : unused(`${path} asks nothing that Muster can read`);
}

function unused(reason: string): FoundTemplate {
  return { notice: `The pull request follows no template, since ${reason}.` };
}

/** Gitea's form, as Gitea itself writes one down: a heading for each field, and a box for each option. */
function fromFields(yaml: string): string | undefined {
  let fields: unknown;
  try {
    fields = Object(parseTypedYaml(yaml)).body;
  } catch {
    return undefined;
  }
  return Array.isArray(fields) ? paragraphs(...fields.filter(isRecord).map(wordField)) : undefined;
}

function wordField({ attributes }: Record<string, unknown>): string {
  const { label, description, options } = isRecord(attributes) ? attributes : {};
  if (label === undefined) return "";
  const choices = Array.isArray(options) ? options : [];
  return paragraphs(
    `### ${label}`,
    typeof description === "string" && `<!-- ${description.trim()} -->`,
    choices.map((choice) => `- [ ] ${isRecord(choice) ? choice.label : choice}`).join("\n"),
  );
}
