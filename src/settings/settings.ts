import type { Effort } from "../model/model.ts";

/**
 * A run's settings, with every default filled in. The keys are the flags of `muster run` in snake
 * case, as in `muster.toml`. A duration is text such as `90s`, `30m` or `2h`.
 */
export interface Settings {
  model?: string;
  worker_model?: string;
  review_model?: string;
  base_url?: string;
  effort?: Effort;
  from: string;
  /** Unset to infer the checks from the project. */
  check?: string[];
  check_timeout: string;
  check_retries: number;
  serial_checks: boolean;
  /** Globs of the JUnit XML or TAP files that the checks write. */
  test_report?: string[];
  /** Unset to infer it from the lockfile; empty for none. */
  setup?: string;
  copy: string[];
  protect: string[];
  review: boolean;
  max_fixes: number;
  /** The ask is a question: nothing is changed, checked or reviewed, and the report is the answer. */
  read_only?: boolean;
  /** The absolute path of a plan file. */
  plan?: string;
  /** How many times the whole ask is done. Unset for once, or for as many as the two lists name. */
  tries?: number;
  /** One for each try. `default` stands for `model`. */
  try_model?: string[];
  /** One for each try. `general` is the built-in agent. */
  try_agent?: string[];
  jobs: number;
  budget?: number;
  max_tokens?: number;
  timeout?: string;
  max_steps: number;
  max_tasks: number;
  max_depth: number;
  sandbox: "auto" | "on" | "off";
  pass_env: string[];
  /** Absolute paths that commands may also read and write. */
  allow_path: string[];
  /** Globs of commands that wait for a person's permission. */
  hold: string[];
  /** A command that judges each call. */
  gate?: string;
  /** The absolute path of a file of MCP servers, for the built-in agent. */
  mcp_config?: string;
  approve_plan: boolean;
  unattended: boolean;
  /** A command that tells the facilitator of decisions and endings. */
  notify?: string;
  /** The same for the product thinker. */
  notify_product_thinker?: string;
  agent?: string;
  review_agent?: string;
  /** The git remote that work moves through, which leaves the run to a fleet. */
  remote?: string;
  /** Merge the branch into the checkout's current one when the run is done. */
  land: boolean;
  /** Land as one commit of the person's own. */
  squash?: boolean;
  /** Open or update a pull request when the run ends. */
  pr: boolean;
  /** Unset to go by the remote's host. */
  forge?: "github" | "gitlab" | "gitea";
  /** The forge's front page, where the remote's address does not tell it. */
  forge_url?: string;
  /** How long the run stays with its pull request. Unset for `done`, which is not at all. */
  until?: "done" | "green" | "merged";
  /** Merge the pull request when it is green. The run then stays until it is merged. */
  merge?: boolean;
  /** How often the forge is asked. */
  poll?: string;
  /** Rounds of feedback on the pull request before a person decides. */
  max_rounds?: number;
  /** The bots whose remarks on the pull request reach the worker. */
  hear_bot?: string[];
}
