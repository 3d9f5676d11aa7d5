// How a repository's people write the subjects of their commits, and a subject in that style.

import { posix } from "node:path";

interface LogStyle {
  /** `conventional` is as in `fix(parser): ...`, and `area` as in `parser: ...`. */
  prefix: "conventional" | "area" | "none";
  /** The scopes or areas that the log has. */
  scopes: string[];
  /** Whether most subjects have one. */
  isScoped: boolean;
  isCapitalised: boolean;
  endsWithStop: boolean;
  longest: number;
  hasBodies: boolean;
}

interface Subject {
  type?: string;
  scope?: string;
  text: string;
}

const CONVENTIONAL =
  /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(([^)]+)\))?!?: +(.+)/i;
const AREA = /^([\w./-]+): +(.+)/;
const LENGTH = { least: 50, usual: 72 };

export function styleOf(messages: readonly string[]): LogStyle {
  const lines = messages.map((message) => message.split("\n", 1)[0] ?? "");
  const subjects = lines.map(parse);
  const most = (holds: (subject: Subject) => unknown): boolean =>
    subjects.filter(holds).length > subjects.length / 2;
  const hasAreas = most(({ type, scope }) => scope && !type);
  const longest = lines.length < 10 ? LENGTH.usual : Math.max(...lines.map(({ length }) => length));
  return {
    prefix: most(({ type }) => type) ? "conventional" : hasAreas ? "area" : "none",
    scopes: [...new Set(subjects.flatMap(({ scope }) => scope ?? []))],
    isScoped: most(({ scope }) => scope),
    isCapitalised: !most(({ text }) => /^\p{Ll}/u.test(text)),
    endsWithStop: most(({ text }) => text.endsWith(".")),
    longest: Math.min(LENGTH.usual, Math.max(LENGTH.least, longest)),
    hasBodies: messages.filter(hasBody).length >= messages.length / 4,
  };
}

function parse(line: string): Subject {
  const [, type, scope, text] = CONVENTIONAL.exec(line) ?? [];
  if (text !== undefined) return { type: type?.toLowerCase(), scope, text };
  const [, area, rest = line] = AREA.exec(line) ?? [];
  return { scope: area, text: rest };
}

function hasBody(message: string): boolean {
  const [, ...lines] = message.split("\n");
  return lines.some((line) => line.trim() !== "" && !/^\w+(-\w+)+: /.test(line));
}

/** `line`, which says what a change to `paths` does, as a subject of this log. */
export function inStyle(line: string, paths: readonly string[], style: LogStyle): string {
  const given = parse(line);
  const isPrefixed = given.type !== undefined || style.scopes.includes(given.scope ?? "");
  const text = (isPrefixed ? given.text : line).replace(/[.…\s]+$/, "");
  const prefix = prefixFor({ ...(isPrefixed ? given : {}), text }, paths, style);
  const stop = style.endsWithStop ? "." : "";
  return prefix + cut(withCase(text, style), style.longest - prefix.length - stop.length) + stop;
}

function prefixFor(subject: Subject, paths: readonly string[], style: LogStyle): string {
  const scope = subject.scope ?? knownScope(paths, style.scopes);
  switch (style.prefix) {
    case "conventional": {
      const type = subject.type ?? typeOf(subject.text, paths);
      return scope && scope !== type && style.isScoped ? `${type}(${scope}): ` : `${type}: `;
    }
    case "area":
      return `${scope ?? posix.parse(paths.find(isSource) ?? paths[0] ?? "all").name}: `;
    case "none":
      return "";
  }
}

/** The scope that names a folder or a file in the most paths. Of equals, the longest. */
function knownScope(paths: readonly string[], scopes: readonly string[]): string | undefined {
  const telling = paths.some(isSource) ? paths.filter(isSource) : paths;
  const names = telling.map((path) => `/${path}/${posix.parse(path).name}/`.toLowerCase());
  const [best] = scopes
    .map((scope) => ({
      scope,
      count: names.filter((name) => name.includes(`/${scope.toLowerCase()}/`)).length,
    }))
    .sort((one, other) => other.count - one.count || other.scope.length - one.scope.length);
  return best?.count ? best.scope : undefined;
}

const TYPES_BY_PATH = {
  docs: /(^|\/)docs?\/|\.(md|rst|adoc)$/i,
  test: /(^|[/._-])(tests?|spec)[/._-]/i,
  ci: /^\.(github\/workflows|gitlab-ci|circleci)/,
};

const TYPES_BY_VERB = {
  fix: /^(fix|correct|repair|prevent|handle|avoid|stop|resolve|do not|don't)/i,
  refactor: /^(refactor|rename|move|extract|simplify|split|remove|clean)/i,
  perf: /^(speed|optimi[sz]e)/i,
  chore: /^(bump|upgrade|update|release)/i,
};

function isSource(path: string): boolean {
  return !Object.values(TYPES_BY_PATH).some((pattern) => pattern.test(path));
}

function typeOf(text: string, paths: readonly string[]): string {
  const [type = "feat"] =
    Object.entries(TYPES_BY_PATH).find(([, kind]) => paths.every((path) => kind.test(path))) ??
    Object.entries(TYPES_BY_VERB).find(([, verb]) => verb.test(text)) ??
    [];
  return type;
}

/** A first word that is a name in code, such as `parseDate` or `README`, is left alone. */
function withCase(text: string, { isCapitalised }: LogStyle): string {
  return text.replace(/^\p{L}(?=[\p{Ll}']*(\s|$))/u, (first) =>
    isCapitalised ? first.toUpperCase() : first.toLowerCase(),
  );
}

/** At the end of a clause if one fits, and else of a word. */
function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.slice(0, length + 1);
  const [, kept = text] = /^(.{20,})[,;.] /.exec(start) ?? /^(.+) /.exec(start) ?? [];
  return kept.replace(/( (a|an|and|for|in|of|on|or|that|the|to|when|with))+$/, "");
}
