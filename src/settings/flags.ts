// Every command loads this file, so it imports nothing that is slow to load.
import { EFFORTS } from "../model/model.ts";
import { PRESET_NAMES } from "./agent-names.ts";
import { GOALS, USUAL_POLL, USUAL_ROUNDS } from "./following.ts";
import type { Settings } from "./settings.ts";

export type SettingKey = keyof Settings;

/** The headings of the flags in `--help`, in order. */
export const FLAG_GROUPS = {
  work: "What is done, and from where",
  who: "Who does it",
  checks: "How it is judged",
  limits: "What it may use",
  safety: "What commands may do",
  end: "When it needs you, or ends",
};

export interface SettingFlag {
  key: SettingKey;
  /** As commander spells it: `--check <command>`, `--no-review`. */
  flag: string;
  group: keyof typeof FLAG_GROUPS;
  description: string;
  /** The words that the shell offers for its value. */
  choices: readonly string[] | undefined;
  repeats: boolean;
  /** Whether `resume` takes a new value. */
  onResume: boolean;
}

interface Entry {
  flag: string;
  group: keyof typeof FLAG_GROUPS;
  description: string;
  choices?: readonly string[];
  repeats?: true;
  onResume?: true;
}

/** The compiler asks for an entry for each setting, and a default for each that cannot be unset. */
type Table = {
  [K in keyof Required<Settings>]: Entry &
    (undefined extends Settings[K] ? { default?: never } : { default: Settings[K] });
};

export const FORGE_NAMES = ["github", "gitlab", "gitea"] as const;

const TABLE: Table = {
  model: {
    flag: "--model <provider/name>",
    group: "who",
    description: "the model (default: chosen by the key that is set)",
    onResume: true,
  },
  worker_model: {
    flag: "--worker-model <provider/name>",
    group: "who",
    description: "the model for delegated tasks (default: as --model)",
    onResume: true,
  },
  review_model: {
    flag: "--review-model <provider/name>",
    group: "who",
    description: "the model for reviews (default: as --model)",
    onResume: true,
  },
  base_url: {
    flag: "--base-url <url>",
    group: "who",
    description: "the provider's address with its version, as in http://127.0.0.1:8080/v1",
    onResume: true,
  },
  effort: {
    flag: "--effort <level>",
    group: "who",
    choices: EFFORTS,
    description: `how hard the model thinks: ${EFFORTS.join(", ")}`,
    onResume: true,
  },
  read_only: {
    flag: "--read-only",
    group: "work",
    description: "a question about your files as they are: nothing is changed, checked or reviewed",
  },
  from: {
    flag: "--from <ref>",
    group: "work",
    description: "the commit to start from, or working-tree",
    default: "HEAD",
  },
  check: {
    flag: "--check <command>",
    group: "checks",
    description: "a command that must exit 0 on the final tree (default: inferred)",
    repeats: true,
    onResume: true,
  },
  check_timeout: {
    flag: "--check-timeout <duration>",
    group: "checks",
    description: "how long one check may take",
    default: "30m",
    onResume: true,
  },
  check_retries: {
    flag: "--check-retries <n>",
    group: "checks",
    description: "how often to run a failed check again",
    default: 0,
    onResume: true,
  },
  serial_checks: {
    flag: "--serial-checks",
    group: "checks",
    description: "check one task at a time, for suites that share a database",
    default: false,
    onResume: true,
  },
  test_report: {
    flag: "--test-report <glob>",
    group: "checks",
    description: "JUnit XML or TAP files that the checks write",
    repeats: true,
    onResume: true,
  },
  setup: {
    flag: "--setup <command>",
    group: "work",
    description: 'prepares each workspace; "" for none (default: inferred from the lockfile)',
    onResume: true,
  },
  copy: {
    flag: "--copy <glob>",
    group: "work",
    description: "ignored files to copy into each workspace",
    repeats: true,
    default: [],
  },
  protect: {
    flag: "--protect <glob>",
    group: "checks",
    description: "files that the work must not change",
    repeats: true,
    default: [],
  },
  review: { flag: "--no-review", group: "checks", description: "skip the review", default: true },
  max_fixes: {
    flag: "--max-fixes <n>",
    group: "checks",
    description: "how often a failed check or review goes back to the worker",
    default: 3,
    onResume: true,
  },
  plan: {
    flag: "--plan <file>",
    group: "work",
    description: "tasks to run first, as YAML or JSON",
  },
  tries: {
    flag: "--tries <n>",
    group: "work",
    description: "do the whole ask this many times, side by side, and choose by the evidence",
  },
  try_model: {
    flag: "--try-model <provider/name>",
    group: "who",
    description: "the model of one try, or default; give one for each try",
    repeats: true,
  },
  try_agent: {
    flag: "--try-agent <name>",
    group: "who",
    choices: [...PRESET_NAMES, "general"],
    description: "the agent of one try, where general is the built-in one; give one for each try",
    repeats: true,
  },
  jobs: {
    flag: "--jobs <n>",
    group: "limits",
    description: "attempts running at once",
    default: 8,
    onResume: true,
  },
  budget: {
    flag: "--budget <usd>",
    group: "limits",
    description: "the most that the run may cost, in US dollars",
    onResume: true,
  },
  max_tokens: {
    flag: "--max-tokens <n>",
    group: "limits",
    description: "the most tokens that the run may use",
    onResume: true,
  },
  timeout: {
    flag: "--timeout <duration>",
    group: "limits",
    description: "the longest that the run may work, as in 90m",
    onResume: true,
  },
  max_steps: {
    flag: "--max-steps <n>",
    group: "limits",
    description: "the most steps in one attempt",
    default: 200,
    onResume: true,
  },
  max_tasks: {
    flag: "--max-tasks <n>",
    group: "limits",
    description: "the most tasks that agents may add",
    default: 64,
    onResume: true,
  },
  max_depth: {
    flag: "--max-depth <n>",
    group: "limits",
    description: "how many levels deep agents may delegate",
    default: 3,
    onResume: true,
  },
  sandbox: {
    flag: "--sandbox <mode>",
    group: "safety",
    choices: ["auto", "on", "off"],
    description: "whether commands run in a sandbox: auto, on, off",
    default: "auto",
  },
  pass_env: {
    flag: "--pass-env <name>",
    group: "safety",
    description: "a variable that commands may see, though it names a key or a token",
    repeats: true,
    default: [],
  },
  allow_path: {
    flag: "--allow-path <dir>",
    group: "safety",
    description: "a folder outside the workspace that commands may read and write",
    repeats: true,
    default: [],
    onResume: true,
  },
  hold: {
    flag: "--hold <glob>",
    group: "safety",
    description: 'commands that wait for your permission, such as "npm publish*"',
    repeats: true,
    default: [],
  },
  gate: {
    flag: "--gate <command>",
    group: "safety",
    description: "a program that passes, refuses or holds each call",
  },
  mcp_config: {
    flag: "--mcp-config <file>",
    group: "who",
    description: "MCP servers for the built-in agent, in the usual mcpServers form",
  },
  approve_plan: {
    flag: "--approve-plan",
    group: "work",
    description: "the agent only reads until you allow its plan",
    default: false,
  },
  unattended: {
    flag: "--unattended",
    group: "end",
    description: "for CI: questions are answered with an assumption, and permissions are denied",
    default: false,
  },
  notify: {
    flag: "--notify <command>",
    group: "end",
    description: "a program that tells you of decisions and endings (default: the desktop)",
  },
  notify_product_thinker: {
    flag: "--notify-product-thinker <command>",
    group: "end",
    description: "the same for the product thinker's questions",
  },
  agent: {
    flag: "--agent <name>",
    group: "who",
    choices: PRESET_NAMES,
    description:
      "who does the work: a definition, claude, codex, gemini, opencode, acp:COMMAND or pane:NAME (default: the built-in agent)",
    onResume: true,
  },
  review_agent: {
    flag: "--review-agent <name>",
    group: "who",
    choices: PRESET_NAMES,
    description: "the agent that reviews (default: as --agent)",
    onResume: true,
  },
  remote: {
    flag: "--remote <url>",
    group: "work",
    description:
      "on PostgreSQL: leave the run to a fleet, with its work moving through this git remote",
  },
  pr: {
    flag: "--pr",
    group: "end",
    description: "open or update a pull request at the end, as a draft if the run is not done",
    default: false,
  },
  until: {
    flag: "--until <state>",
    group: "end",
    choices: GOALS,
    description: "with --pr: follow the pull request until it is green, or merged (default: done)",
    onResume: true,
  },
  merge: {
    flag: "--merge",
    group: "end",
    description: "with --pr: follow the pull request, and merge it when it is green",
    onResume: true,
  },
  poll: {
    flag: "--poll <duration>",
    group: "end",
    description: `how often the forge is asked about a pull request (default: ${USUAL_POLL})`,
    onResume: true,
  },
  max_rounds: {
    flag: "--max-rounds <n>",
    group: "limits",
    description: `rounds of feedback on a pull request before you are asked (default: ${USUAL_ROUNDS})`,
    onResume: true,
  },
  hear_bot: {
    flag: "--hear-bot <name>",
    group: "safety",
    description: "a bot whose comments on the pull request reach the agent",
    repeats: true,
    onResume: true,
  },
  forge: {
    flag: "--forge <kind>",
    group: "end",
    choices: FORGE_NAMES,
    description: `${FORGE_NAMES.join(", ")} (default: by the remote's host, else github)`,
    onResume: true,
  },
  forge_url: {
    flag: "--forge-url <url>",
    group: "end",
    description: "the forge's address, as in https://example.com/git (default: the remote's)",
    onResume: true,
  },
  land: {
    flag: "--land",
    group: "end",
    description: "merge into the current branch when the run is done",
    default: false,
  },
  squash: {
    flag: "--squash",
    group: "end",
    description: "whenever the run lands, make one commit of your own",
  },
};

export const SETTING_KEYS = Object.keys(TABLE) as readonly SettingKey[];

export const SETTING_FLAGS: readonly SettingFlag[] = SETTING_KEYS.map((key) => {
  const { flag, group, description, choices, default: usual } = TABLE[key];
  const { repeats = false, onResume = false } = TABLE[key];
  const shown = typeof usual === "string" || typeof usual === "number";
  return {
    key,
    flag,
    group,
    choices,
    description: shown ? `${description} (default: ${usual})` : description,
    repeats,
    onResume,
  };
});

export function defaultSettings(): Settings {
  const defaults = SETTING_KEYS.map((key) => [key, structuredClone(TABLE[key].default)]);
  return Object.fromEntries(defaults.filter(([, value]) => value !== undefined));
}
