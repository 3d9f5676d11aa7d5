// The jobs that a GitHub Actions workflow runs on a pull request, on Linux.

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../json.ts";
import { remembered } from "../../remembered.ts";
import type { Project } from "../project.ts";
import {
  Allowance,
  combinationsOf,
  type Fields,
  fieldsOf,
  listOf,
  readCiFile,
  textOf,
  textsOf,
  variablesOf,
} from "./ci-file.ts";
import { evaluate, truthOf } from "./expression.ts";
import {
  DEPLOYS,
  IS_ACTION,
  isKnown,
  type Job,
  MAY_FAIL,
  NEEDS_SECRET,
  NEEDS_SERVICE,
  OTHER_REPOSITORY,
  OTHER_SYSTEM,
  OTHER_TOOLCHAIN,
  SECRET,
  type Step,
  UNKNOWN,
  type Variables,
} from "./job.ts";

/** GitHub's own limits. */
const MAX_MATRIX = 256;
const MAX_DEPTH = 10;

/** What expressions see of an ordinary pull request: from a person, with no label, and no draft. */
const PULL_REQUEST: Fields = {
  "*": UNKNOWN,
  secrets: SECRET,
  vars: {},
  runner: { "*": UNKNOWN, os: "Linux", arch: "X64", debug: null },
  github: {
    "*": UNKNOWN,
    event_name: "pull_request",
    ref: "refs/pull/1/merge",
    ref_name: "1/merge",
    ref_type: "branch",
    head_ref: "change",
    actor: "someone",
    token: SECRET,
    workspace: ".",
    event: {
      action: "opened",
      repository: UNKNOWN,
      number: UNKNOWN,
      pull_request: {
        "*": UNKNOWN,
        draft: false,
        merged: false,
        labels: [],
        title: "A change",
        user: { login: "someone" },
      },
    },
  },
};

const OTHER_SYSTEMS = /windows|macos|mac-|osx|darwin/i;
const NOT_CODE = /^!|^(\.github|docs?|website)\b|\.(md|rst|txt|ya?ml|lock)$|Dockerfile/;
/** Set for a whole job, these serve its caches and uploads, and its checks pass without them. */
const OPTIONAL_SECRETS = /^(GITHUB|GH|TURBO|NX|CODECOV|COVERALLS|SONAR|DEVELOCITY|GRADLE|SCCACHE)_/;
const CHECKING_ACTIONS = /lint|test|check(?!out)|pre-commit|clippy|tox|ruff|black/i;

/** Where in a workflow something stands. */
interface Place {
  /** What its expressions see. */
  scope: Fields & { env: Variables };
  /** `defaults.run` */
  defaults: Fields;
  depth: number;
}

export function githubFiles({ files }: Project): string[] {
  return files.filter((path) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path));
}

export async function githubJobs(project: Project, path: string): Promise<Job[]> {
  const workflow = await readCiFile(project, path);
  if (!runsOnPullRequests(workflow.on)) return [];
  return new WorkflowReader(project).jobsOf(workflow, {}, 0);
}

function runsOnPullRequests(on: unknown): boolean {
  const events = isRecord(on) ? on : Object.fromEntries(textsOf(on).map((name) => [name, null]));
  const isForCode = ({ paths }: Fields): boolean =>
    paths === undefined || !textsOf(paths).every((pattern) => NOT_CODE.test(pattern));
  if ("pull_request" in events) {
    const filters = fieldsOf(events.pull_request);
    const { types = "opened", branches = "*" } = filters;
    return (
      isForCode(filters) &&
      textsOf(types).some((type) => type === "opened" || type === "synchronize") &&
      !textsOf(branches).every((branch) => /^(release|stable|gh-pages)/.test(branch))
    );
  }
  // A push to a pull request's branch shows among its checks too.
  const filters = fieldsOf(events.push);
  const forTags =
    ("tags" in filters || "tags-ignore" in filters) && !("branches-ignore" in filters);
  const branches = textsOf(filters.branches ?? (forTags ? [] : "*"));
  return "push" in events && isForCode(filters) && branches.some((each) => /^\*+$/.test(each));
}

class WorkflowReader {
  readonly #project: Project;
  readonly #files = new Map<string, Promise<Fields>>();
  readonly #allowance = new Allowance();

  constructor(project: Project) {
    this.#project = project;
  }

  async jobsOf(workflow: Fields, inputs: Fields, depth: number): Promise<Job[]> {
    const scope = { ...PULL_REQUEST, inputs, matrix: {}, env: {} };
    const top = this.#inside({ scope, defaults: {}, depth }, workflow);
    const jobs: Job[] = [];
    for (const [name, value] of Object.entries(fieldsOf(workflow.jobs))) {
      const job = fieldsOf(value);
      // What only CI can tell of a job is mostly which paths changed, or that this is no fork.
      if (this.#condition(job.if, top) === false) continue;
      const entries: Job[] = [];
      for (const matrix of this.#matrixOf(fieldsOf(job.strategy).matrix, top)) {
        const place = this.#inside({ ...top, scope: { ...top.scope, matrix } }, job);
        entries.push(...(await this.#job(name, job, place)));
      }
      const possible = entries.filter(({ obstacle }) => obstacle === undefined);
      jobs.push(...(possible.length > 0 ? possible : entries));
    }
    return jobs;
  }

  async #job(name: string, job: Fields, place: Place): Promise<Job[]> {
    const uses = textOf(job.uses);
    if (uses === "") {
      const steps = await this.#steps(job.steps, place);
      const toolchain = steps.find(({ obstacle }) => obstacle === OTHER_TOOLCHAIN)?.obstacle;
      return [{ name, steps, obstacle: this.#obstacleOf(job, place) ?? toolchain }];
    }
    if (!uses.startsWith("./")) return [{ name, steps: [], obstacle: OTHER_REPOSITORY }];
    const called = await this.#read(uses, place);
    const declared = fieldsOf(fieldsOf(called.on).workflow_call).inputs;
    const jobs = await this.jobsOf(
      called,
      this.#inputs(declared, job.with, place),
      place.depth + 1,
    );
    return jobs.map((each) => ({ ...each, name: `${name}/${each.name}` }));
  }

  #obstacleOf(job: Fields, place: Place): string | undefined {
    const runsOn = this.#value(job["runs-on"], place);
    const labels = listOf(fieldsOf(runsOn).labels ?? runsOn).map((each) => this.#text(each, place));
    if (labels.some((label) => OTHER_SYSTEMS.test(label))) return OTHER_SYSTEM;
    if (Object.keys(fieldsOf(job.services)).length > 0) return NEEDS_SERVICE;
    if (job.environment !== undefined) return DEPLOYS;
    return this.#mayFail(job, place) ? MAY_FAIL : undefined;
  }

  async #steps(list: unknown, outer: Place): Promise<Step[]> {
    const steps: Step[] = [];
    for (const step of listOf(list).map(fieldsOf)) {
      const place = this.#inside(outer, step);
      const runs = this.#condition(step.if, place);
      if (runs === false) continue;
      const obstacle = this.#obstacleOfStep(step, place, runs);
      const found =
        step.uses === undefined ? [this.#run(step, place)] : await this.#action(step, place);
      steps.push(...found.map((each) => ({ ...each, obstacle: each.obstacle ?? obstacle })));
    }
    return steps;
  }

  #obstacleOfStep(step: Fields, place: Place, runs: true | undefined): string | undefined {
    const own = fieldsOf(step.env);
    const hasSecret = Object.entries(place.scope.env).some(
      ([name, value]) => value.includes(SECRET) && (name in own || !OPTIONAL_SECRETS.test(name)),
    );
    if (hasSecret) return NEEDS_SECRET;
    if (this.#mayFail(step, place)) return MAY_FAIL;
    return runs ? undefined : "has a condition that only CI can judge";
  }

  #run(step: Fields, place: Place): Step {
    const { run, shell = "bash", "working-directory": directory } = { ...place.defaults, ...step };
    const isBash = /^(\S*\/)?(ba)?sh\b/.test(this.#text(shell, place));
    return {
      script: this.#text(run, place),
      directory: this.#text(directory, place),
      variables: place.scope.env,
      obstacle: isBash ? undefined : "is not written for bash",
    };
  }

  async #action(step: Fields, place: Place): Promise<Step[]> {
    const uses = textOf(step.uses);
    const [name = "", version] = uses.split("@");
    const given = variablesOf(step.with, (value) => this.#text(value, place));
    const leftOut = (obstacle: string, isNeeded: boolean): Step[] => [
      { script: name, directory: "", variables: {}, obstacle, isNeeded },
    ];
    if (uses.startsWith("./")) return this.#localAction(uses, step, place);
    if (/rust|actions-rs/.test(name) && /nightly|beta|miri/.test(given.toolchain ?? version ?? ""))
      return leftOut(OTHER_TOOLCHAIN, true);
    if (name === "actions-rs/cargo")
      return [this.#run({ run: `cargo ${given.command} ${given.args ?? ""}` }, place)];
    if (name.endsWith("/download-artifact")) return leftOut("takes another job's files", true);
    if (name === "actions/checkout" && given.repository && isKnown(given.repository))
      return leftOut("takes another repository", true);
    if (/redis|postgres|mysql|mongo|elasticsearch|compose/i.test(name))
      return leftOut("starts a service", true);
    const isCheck = CHECKING_ACTIONS.test(name) && !/setup|install|report|result/i.test(name);
    return isCheck ? leftOut(IS_ACTION, false) : [];
  }

  async #localAction(folder: string, step: Fields, place: Place): Promise<Step[]> {
    const path = ["action.yml", "action.yaml"]
      .map((name) => posix.join(folder, name))
      .find((each) => this.#project.has(each));
    const action = path === undefined ? {} : await this.#read(path, place);
    const inputs = variablesOf(this.#inputs(action.inputs, step.with, place), textOf);
    const github = { ...fieldsOf(PULL_REQUEST.github), action_path: folder };
    const scope = { ...place.scope, inputs, github };
    return this.#steps(fieldsOf(action.runs).steps, {
      scope,
      defaults: {},
      depth: place.depth + 1,
    });
  }

  #read(path: string, { depth }: Place): Promise<Fields> {
    if (depth >= MAX_DEPTH) throw new Error(`Its calls are nested more than ${MAX_DEPTH} deep`);
    return remembered(this.#files, path, () => readCiFile(this.#project, posix.normalize(path)));
  }

  #inputs(declared: unknown, given: unknown, place: Place): Fields {
    const defaults = Object.entries(fieldsOf(declared)).map(
      ([name, input]) => [name, fieldsOf(input).default] as const,
    );
    const all = [...defaults, ...Object.entries(fieldsOf(given))];
    return Object.fromEntries(all.map(([name, value]) => [name, this.#value(value, place)]));
  }

  #matrixOf(written: unknown, place: Place): Fields[] {
    const matrix = this.#value(written, place);
    if (!isKnown(matrix)) return [{ "*": UNKNOWN }];
    const resolve = (value: unknown): unknown[] =>
      listOf(this.#value(value, place)).map((each) => this.#value(each, place));
    const {
      include = [],
      exclude = [],
      ...lists
    } = Object.fromEntries(
      Object.entries(fieldsOf(matrix)).map(([key, value]) => [key, resolve(value)]),
    );
    const agree = (entry: Fields, other: Fields, keys: string[]): boolean => {
      this.#allowance.spend(keys.length);
      return keys.every((key) => !(key in other) || isDeepStrictEqual(entry[key], other[key]));
    };
    const keys = Object.keys(lists);
    this.#allowance.spend(MAX_MATRIX * keys.length ** 2);
    const entries = (keys.length > 0 ? combinationsOf(lists, MAX_MATRIX) : []).filter(
      (entry) => !exclude.map(fieldsOf).some((other) => agree(entry, other, Object.keys(other))),
    );
    const added = include.map(fieldsOf).filter((other) => {
      const fitting = entries.filter((entry) => agree(entry, other, keys));
      for (const entry of fitting) Object.assign(entry, other);
      return fitting.length === 0;
    });
    const all = [...entries, ...added].slice(0, MAX_MATRIX);
    return all.length > 0 ? all : [{}];
  }

  /** `place`, with the variables and defaults of a workflow, a job or a step. */
  #inside(place: Place, { env, defaults }: Fields): Place {
    const own = variablesOf(env, (value) => this.#text(value, place));
    this.#allowance.spend(20 * Object.keys(place.scope.env).length);
    return {
      scope: { ...place.scope, env: { ...place.scope.env, ...own } },
      defaults: { ...place.defaults, ...fieldsOf(fieldsOf(defaults).run) },
      depth: place.depth,
    };
  }

  #mayFail(fields: Fields, place: Place): boolean {
    return this.#text(fields["continue-on-error"], place) === "true";
  }

  #condition(written: unknown, place: Place): boolean | undefined {
    if (written === undefined || written === null) return true;
    const text = textOf(written).trim();
    return truthOf(this.#value(text.includes("${{") ? text : `\${{ ${text} }}`, place));
  }

  /** A text that is one expression has that expression's type. */
  #value(written: unknown, place: Place): unknown {
    if (typeof written !== "string") return written;
    const whole = /^\$\{\{((?:(?!\}\}).)*)\}\}$/s.exec(written.trim())?.[1];
    if (whole === undefined) return this.#text(written, place);
    this.#allowance.spend(whole.length);
    return evaluate(whole, place.scope);
  }

  #text(written: unknown, { scope }: Place): string {
    const [start = "", ...rest] = textOf(written).split("${{");
    this.#allowance.spend(start.length);
    const filled = rest.map((piece) => {
      const end = piece.indexOf("}}");
      const value = end < 0 ? UNKNOWN : textOf(evaluate(piece.slice(0, end), scope));
      this.#allowance.spend(piece.length + value.length);
      return value + piece.slice(end + 2);
    });
    return start + filled.join("");
  }
}
