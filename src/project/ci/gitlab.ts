// The jobs that GitLab CI runs for a merge request: in its own pipeline, or in its branch's.

import picomatch from "picomatch";
import { isRecord } from "../../json.ts";
import type { Project } from "../project.ts";
import {
  Allowance,
  combinationsOf,
  type Fields,
  fieldsOf,
  listOf,
  Reference,
  readCiFile,
  textOf,
  textsOf,
  variablesOf,
} from "./ci-file.ts";
import { evaluate, matches, truthOf } from "./expression.ts";
import {
  DEPLOYS,
  type Job,
  MAY_FAIL,
  NEEDS_SECRET,
  NEEDS_SERVICE,
  OTHER_SYSTEM,
  UNKNOWN,
  type Variables,
} from "./job.ts";

const FILE = ".gitlab-ci.yml";

/** GitLab's own limits. */
const MAX_INCLUDES = 150;
const MAX_MATRIX = 200;
const MAX_DEPTH = 11;

/** At the top of a file, these are defaults for each job. */
const INHERITED = ["services", "before_script", "tags"];
const KEYWORDS = [
  "default",
  "include",
  "stages",
  "variables",
  "workflow",
  "cache",
  "image",
  "spec",
];

const BRANCH = "change";
const ANY_PIPELINE: Variables = {
  CI: "true",
  GITLAB_CI: "true",
  CI_PROJECT_DIR: ".",
  CI_DEFAULT_BRANCH: "main",
  CI_COMMIT_REF_NAME: BRANCH,
  CI_COMMIT_REF_PROTECTED: "false",
  CI_COMMIT_MESSAGE: "A change",
  CI_COMMIT_TITLE: "A change",
  CI_PROJECT_PATH: UNKNOWN,
  CI_PROJECT_NAMESPACE: UNKNOWN,
  CI_SERVER_HOST: UNKNOWN,
};

interface Pipeline {
  /** What `only` and `except` call it. */
  refs: string[];
  variables: Variables;
}

const PIPELINES: Pipeline[] = [
  {
    refs: ["merge_requests"],
    variables: {
      ...ANY_PIPELINE,
      CI_PIPELINE_SOURCE: "merge_request_event",
      CI_MERGE_REQUEST_ID: UNKNOWN,
      CI_MERGE_REQUEST_IID: UNKNOWN,
      CI_MERGE_REQUEST_EVENT_TYPE: "detached",
      CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: BRANCH,
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: UNKNOWN,
    },
  },
  {
    refs: ["branches", "pushes"],
    variables: { ...ANY_PIPELINE, CI_PIPELINE_SOURCE: "push", CI_COMMIT_BRANCH: BRANCH },
  },
];

export function gitlabFiles(project: Project): string[] {
  return project.has(FILE) ? [FILE] : [];
}

export async function gitlabJobs(project: Project, path: string): Promise<Job[]> {
  const allowance = new Allowance();
  const whole = await withIncludes(project, path, new Set(), allowance);
  return new PipelineReader(project, whole, allowance).jobs();
}

async function withIncludes(
  project: Project,
  path: string,
  seen: Set<string>,
  allowance: Allowance,
): Promise<Fields> {
  if (seen.has(path)) return {};
  if (seen.add(path).size > MAX_INCLUDES)
    throw new Error(`It includes more than ${MAX_INCLUDES} files`);
  const own = await readCiFile(project, path);
  let included: Fields = {};
  for (const entry of listOf(own.include)) {
    const local = textOf(isRecord(entry) ? entry.local : entry).replace(/^\.?\//, "");
    const isIncluded = local.includes("*") && picomatch(local, { dot: true });
    const paths = isIncluded ? project.files.filter((file) => isIncluded(file)) : [local];
    for (const each of paths.filter((one) => project.has(one)))
      included = merged(included, await withIncludes(project, each, seen, allowance), allowance);
  }
  return merged(included, own, allowance);
}

/** Maps are merged key by key, and anything else is replaced. */
function merged(below: Fields, above: Fields, allowance: Allowance): Fields {
  const isMap = (value: unknown): value is Fields =>
    isRecord(value) && !(value instanceof Reference);
  allowance.spend(20 * (Object.keys(below).length + Object.keys(above).length));
  const entries = Object.entries(above).map(([key, value]) => {
    const under = below[key];
    return [key, isMap(value) && isMap(under) ? merged(under, value, allowance) : value];
  });
  return { ...below, ...Object.fromEntries(entries) };
}

class PipelineReader {
  readonly #project: Project;
  readonly #whole: Fields;
  readonly #allowance: Allowance;

  constructor(project: Project, whole: Fields, allowance: Allowance) {
    this.#project = project;
    this.#whole = whole;
    this.#allowance = allowance;
  }

  jobs(): Job[] {
    const { workflow, variables, stages = ["build", "test"] } = this.#whole;
    const pipelines = PIPELINES.filter((pipeline) =>
      this.#admits(fieldsOf(workflow), { ...this.#variables(variables), ...pipeline.variables }),
    );
    const order = [".pre", ...this.#list(stages)];
    const placeOf = ({ stage = "test" }: Fields): number =>
      order.includes(stage) ? order.indexOf(stage) : order.length;
    return Object.keys(this.#whole)
      .filter((name) => !name.startsWith(".") && ![...KEYWORDS, ...INHERITED].includes(name))
      .map((name) => ({ name, job: this.#withDefaults(this.#extended(name)) }))
      .sort((one, other) => placeOf(one.job) - placeOf(other.job))
      .flatMap(({ name, job }) => this.#entries(name, job, pipelines));
  }

  #entries(name: string, job: Fields, pipelines: Pipeline[]): Job[] {
    const inherits = fieldsOf(job.inherit).variables !== false;
    const own = {
      ...this.#variables(inherits && this.#whole.variables),
      ...this.#variables(job.variables),
    };
    // A job is in a merge request's own pipeline only if something asks for that.
    const isChosen = job.rules ?? job.only ?? fieldsOf(this.#whole.workflow).rules;
    const rule = pipelines
      .filter(({ refs }) => isChosen || refs.includes("branches"))
      .filter((pipeline) => isListedFor(job, pipeline, own))
      .map((pipeline) => this.#admits(job, { ...own, ...pipeline.variables }))
      .find(Boolean);
    if (rule === undefined || job.script === undefined) return [];
    const lines = [...this.#list(job.before_script), ...this.#list(job.script)].map(textOf);
    const script = lines.join("\n").replace(/\$\[\[[^[\]]*\]\]/g, UNKNOWN);
    const matrix = listOf(fieldsOf(job.parallel).matrix)
      .slice(0, MAX_MATRIX)
      .flatMap((lists) => {
        this.#allowance.spend(MAX_MATRIX * Object.keys(fieldsOf(lists)).length ** 2);
        return combinationsOf(fieldsOf(lists), MAX_MATRIX);
      });
    return (matrix.length > 0 ? matrix.slice(0, MAX_MATRIX) : [{}]).map((entry) => {
      const variables = this.#expanded({
        CI_PROJECT_DIR: ".",
        ...own,
        ...this.#variables(rule.variables),
        ...this.#variables(entry),
      });
      this.#allowance.spend(script.length);
      const obstacle = this.#obstacleOf({ ...job, ...rule });
      return { name, obstacle, steps: [{ script, directory: "", variables }] };
    });
  }

  #obstacleOf(job: Fields): string | undefined {
    if (this.#list(job.tags).some((tag) => /windows|macos|osx|darwin/i.test(textOf(tag))))
      return OTHER_SYSTEM;
    if (this.#list(job.services).length > 0) return NEEDS_SERVICE;
    if (job.secrets || job.id_tokens) return NEEDS_SECRET;
    if (job.environment || job.release || /deploy|publish|release/.test(textOf(job.stage)))
      return DEPLOYS;
    return job.allow_failure === true ? MAY_FAIL : undefined;
  }

  /** The rule by which a job or a pipeline starts unasked, if it does. Any path counts as changed. */
  #admits({ rules = [{}], when }: Fields, variables: Variables): Fields | undefined {
    const rule = this.#list(rules)
      .map(fieldsOf)
      .find((each) => {
        this.#allowance.spend(textOf(each.if).length);
        const truth = each.if === undefined || truthOf(evaluate(textOf(each.if), variables));
        // What only CI can tell is mostly that this is no fork, so it is taken to favour the job.
        return (truth ?? each.when !== "never") && this.#exists(each.exists);
      });
    const starts = !["never", "manual", "on_failure"].includes(textOf(rule?.when ?? when));
    return starts ? rule : undefined;
  }

  #exists(written: unknown): boolean {
    const paths = textsOf(fieldsOf(written).paths ?? written);
    return (
      paths.length === 0 || paths.some((path) => path.includes("*") || this.#project.has(path))
    );
  }

  #withDefaults(job: Fields): Fields {
    const { default: wanted = true } = fieldsOf(job.inherit);
    const defaultOf = (key: string): unknown =>
      fieldsOf(this.#whole.default)[key] ?? this.#whole[key];
    const keys = INHERITED.filter((key) => wanted === true || textsOf(wanted).includes(key));
    return { ...Object.fromEntries(keys.map((key) => [key, defaultOf(key)])), ...job };
  }

  #extended(name: string, depth = 0): Fields {
    if (depth > MAX_DEPTH) throw new Error(`${name} extends itself, or is nested too deeply`);
    const own = fieldsOf(this.#whole[name]);
    const parents = textsOf(own.extends).map((parent) => this.#extended(parent, depth + 1));
    return [...parents, own].reduce((below, above) => merged(below, above, this.#allowance), {});
  }

  #resolved(value: unknown, depth = 0): unknown {
    if (depth > MAX_DEPTH) throw new Error("A !reference leads to itself, or is nested too deeply");
    if (!(value instanceof Reference)) return value;
    const [name = "", ...keys] = value.path;
    const found = keys.reduce((at: unknown, key) => fieldsOf(at)[key], this.#extended(name));
    return this.#resolved(found, depth + 1);
  }

  /** Anchors and references put lists inside lists. */
  #list(written: unknown, depth = 0): unknown[] {
    const value = this.#resolved(written, depth);
    this.#allowance.spend(textOf(value).length);
    return Array.isArray(value)
      ? value.flatMap((each) => this.#list(each, depth + 1))
      : listOf(value);
  }

  #variables(written: unknown): Variables {
    return variablesOf(this.#resolved(written), (each) => {
      const value = this.#resolved(each);
      this.#allowance.spend(0);
      return textOf(fieldsOf(value).value ?? value);
    });
  }

  /** Variables may name each other. */
  #expanded(variables: Variables): Variables {
    const expand = (text: string, depth: number): string =>
      text.replace(/\$\{(\w+)\}|\$(\w+)/g, (_, braced?: string, bare?: string) => {
        const value = variables[braced ?? bare ?? ""];
        this.#allowance.spend(textOf(value).length);
        return typeof value === "string" && depth < 3 ? expand(value, depth + 1) : UNKNOWN;
      });
    return variablesOf(variables, (value) => expand(textOf(value), 0));
  }
}

/** By `only` and `except`. */
function isListedFor({ only, except }: Fields, pipeline: Pipeline, own: Variables): boolean {
  const scope = { ...own, ...pipeline.variables };
  const tests = (written: unknown): boolean[] => {
    const { refs, variables } = isRecord(written)
      ? written
      : { refs: written, variables: undefined };
    const names = (ref: string): boolean =>
      ref.startsWith("/") ? matches(BRANCH, ref) : pipeline.refs.includes(ref.split("@")[0] ?? "");
    const holds = (condition: string): boolean => truthOf(evaluate(condition, scope)) === true;
    return [
      ...(refs ? [textsOf(refs).some(names)] : []),
      ...(variables ? [textsOf(variables).some(holds)] : []),
    ];
  };
  return tests(only).every(Boolean) && !tests(except).some(Boolean);
}
