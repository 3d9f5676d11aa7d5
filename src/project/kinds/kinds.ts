// The kinds of project, and which folders of a repository count as projects.
import { posix } from "node:path";
import type { Project } from "../project.ts";
import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { gradle } from "./gradle.ts";
import {
  type Commands,
  foldersWith,
  type Kind,
  MOST_SUBFOLDERS,
  manifestsIn,
  pathWord,
} from "./kind.ts";
import { make } from "./make.ts";
import { maven } from "./maven.ts";
import { node } from "./node.ts";
import { python } from "./python.ts";

const KINDS: readonly Kind[] = [node, python, go, cargo, maven, gradle, make];

export interface Suggestion {
  setup: string | undefined;
  /** `from` is the path of the file that suggested the command. */
  checks: { command: string; from: string }[];
  /** How `program` is run once the setup has run. Undefined if the setup does not bring it. */
  provides(program: string): string | undefined;
}

interface Place {
  kind: Kind;
  /** Empty for the top. */
  folder: string;
}

type Part = Place & Commands;

const MOST_LEVELS = 2;
/** Such a folder is half of the product, even inside a project that has tests of its own. */
const HALF = /(^|\/)(front-?end|back-?end|client|server|web(app)?|ui|api)$/i;

/** The setup command and the checks that a repository's manifests suggest. */
export async function suggest(project: Project): Promise<Suggestion> {
  const parts = await partsOf(project);
  const setups = parts.flatMap(({ folder, setup }) =>
    setup === undefined ? [] : folder ? `(${inFolder(folder, setup)})` : setup,
  );
  return {
    setup: setups.join(" && ") || undefined,
    checks: parts.flatMap(({ folder, from, tests, otherChecks = [] }) =>
      [...tests, ...otherChecks].map((command) => ({
        command: inFolder(folder, command),
        from: posix.join(folder, from),
      })),
    ),
    provides: (program) => parts.flatMap(({ programs }) => programs?.get(program) ?? [])[0],
  };
}

function inFolder(folder: string, command: string): string {
  return folder ? `cd ${pathWord(folder)} && ${command}` : command;
}

async function partsOf(project: Project): Promise<Part[]> {
  const kinds = KINDS.filter(({ wrapsOthers }) => !wrapsOthers);
  const parts = await partsAmong(project, kinds);
  if (parts.some(hasTests)) return parts;
  const wrappers = KINDS.filter(({ wrapsOthers }) => wrapsOthers);
  return [...parts, ...(await partsAmong(project, wrappers)).filter(hasTests)];
}

async function partsAmong(project: Project, kinds: readonly Kind[]): Promise<Part[]> {
  const names = project.files.filter((path) => !path.includes("/"));
  const atTop = kinds.filter(({ manifest }) => names.some((name) => manifest.test(name)));
  const top = await partsAt(
    project,
    atTop.map((kind) => ({ kind, folder: "" })),
  );
  const below = await partsBelow(project, kinds, top);
  if (top.length > 0 || below.some(hasTests)) return [...top, ...below.filter(hasTests)];
  return below.filter((part) => !below.some((other) => holds(other, part)));
}

/** A level at a time, since a project with tests answers for what lies inside it. */
async function partsBelow(project: Project, kinds: readonly Kind[], top: Part[]): Promise<Part[]> {
  // One pass over a large tree, and then one for each kind over what little is left.
  const files = manifestsIn(
    project,
    new RegExp(kinds.map((it) => it.manifest.source).join("|"), "i"),
  );
  const places = kinds.flatMap((kind) =>
    foldersWith({ files }, kind.manifest).map((folder) => ({ kind, folder })),
  );
  const found: Part[] = [];
  for (let level = 1; level <= MOST_LEVELS; level++) {
    const tested = [...top, ...found].filter(hasTests);
    const open = places.filter(
      (place) =>
        place.folder.split("/").length === level && !tested.some((part) => answersFor(part, place)),
    );
    if (found.length + open.length > MOST_SUBFOLDERS) break;
    found.push(...(await partsAt(project, open)));
  }
  return found;
}

async function partsAt(project: Project, places: Place[]): Promise<Part[]> {
  const parts = places.map(async (place) => {
    const commands = await place.kind.commandsOf(projectAt(project, place.folder));
    return commands ? [{ ...place, ...commands }] : [];
  });
  return (await Promise.all(parts)).flat();
}

function hasTests({ tests }: Part): boolean {
  return tests.length > 0;
}

function answersFor(outer: Place, inner: Place): boolean {
  return holds(outer, inner) && (outer.kind === inner.kind || !HALF.test(inner.folder));
}

function holds(outer: Place, inner: Place): boolean {
  return outer.folder === "" || inner.folder.startsWith(`${outer.folder}/`);
}

/** What a kind is shown: the files from `folder` down, with plain line ends. */
function projectAt(project: Project, folder: string): Project {
  const start = folder && `${folder}/`;
  return {
    files: project.files
      .filter((path) => path.startsWith(start))
      .map((path) => path.slice(start.length)),
    has: (path) => project.has(start + path),
    isExecutable: (path) => project.isExecutable(start + path),
    read: async (path) => (await project.read(start + path)).replace(/\r\n?/g, "\n"),
  };
}
