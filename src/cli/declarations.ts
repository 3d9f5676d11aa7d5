import { EFFORTS } from "../model/model.ts";
import type { SettingKey } from "../settings/flags.ts";
import type { Invocation } from "./invocation.ts";

/** Takes the command's options and then its arguments, and gives the exit code. */
type Action = (invocation: Invocation, options: never, ...args: never[]) => Promise<number>;

/** What a person is doing, in the order that `--help` lists them. */
export const GROUPS = {
  Work: "Start and steer a run",
  Look: "See how it is going",
  Decide: "Decide what waits on you",
  Finish: "Read the work, and take it or leave it",
  "Set up": "Set up and tidy up",
  Panes: "Hear from agents in other terminals",
  Serve: "For scripts, agents and other machines",
};

export interface Declaration {
  /** The shell completes an argument that is named RUN, TASK, RUN|TASK or ID. */
  usage: string;
  /** Its heading in the list of commands. Null hides it. */
  group: keyof typeof GROUPS | null;
  summary: string;
  details: string;
  options?: Record<string, string>;
  /** Those of the options that may be given more than once. */
  repeats?: string[];
  /** For the shell to complete: the words that an argument or an option takes, by its name. */
  choices?: Record<string, readonly string[]>;
  /** Which of the settings it takes as flags. They reach the action as `options.flags`. */
  settings?: "run" | "resume" | readonly SettingKey[];
  examples: string[];
  load: () => Promise<{ default: Action }>;
}

const DETACH = { "--detach": "return at once, and leave the run working in the background" };
const ATTACH = { "--attach <file>": "an image or a text file for the agent to see (repeats)" };

export const COMMANDS: readonly Declaration[] = [
  {
    usage: "run [ASK]",
    group: "Work",
    summary: "start a run and follow it",
    details:
      "Have an agent do ASK in a copy of this repository, and get a branch that has passed its checks. With -, the ask is read from stdin. Ctrl-C leaves the run ready to resume.",
    options: {
      "--issue <n|url>": "take this issue as the ask, which ASK then adds to",
      ...ATTACH,
      ...DETACH,
      "--dry-run": "print the settings and the tasks, and start nothing",
    },
    repeats: Object.keys(ATTACH),
    settings: "run",
    examples: [
      'muster run "fix the date bug"',
      'muster run "add a --quiet flag" --check "npm test" --budget 2 --land',
      'muster run --read-only "where are dates parsed?"',
      'muster run "fix this layout" --attach shot.png',
      "muster run --issue 12 --pr",
      "muster run - --detach < ask.md",
    ],
    load: () => import("./commands/run.ts"),
  },
  {
    usage: "backlog",
    group: "Work",
    summary: "start a run for each issue with a label",
    details:
      "Start a run, with --pr, for each open issue that has the label and never had one, from the newest commit of the forge's default branch. It watches for more until Ctrl-C, and takes its interrupted runs up again. The settings are for each run.",
    options: {
      "--label <name>": "the label of the issues to take (required)",
      "--once": "end when no issue is left, and the runs have ended or cannot move",
      "--max-runs <n>": "start no run while this many are at work (default: 3)",
      "--total-budget <usd>": "the most that all of this label's runs may ever cost, in US dollars",
      ...ATTACH,
      "--dry-run": "list the issues that would get a run, and start nothing",
    },
    repeats: Object.keys(ATTACH),
    settings: "run",
    examples: [
      "muster backlog --label muster --dry-run",
      "muster backlog --label muster --once --budget 5",
      "muster backlog --label muster --merge --budget 5 --total-budget 100",
    ],
    load: () => import("./commands/backlog.ts"),
  },
  {
    usage: "resume [RUN|TASK]",
    group: "Work",
    summary: "carry on a run that is not done",
    details:
      "Carry on an interrupted, stopped, limited or failed run, and follow it. Settings given here replace the run's own. A done run is only reported, unless you have edited its workspace. Given as RUN/TASK, a task that was stopped or failed goes on too.",
    options: DETACH,
    settings: "resume",
    examples: ["muster resume", "muster resume k3f9 --budget 10"],
    load: () => import("./commands/resume.ts"),
  },
  {
    usage: "send <TASK> <TEXT...>",
    group: "Work",
    summary: "send a message to a task's worker",
    details:
      "The worker reads the message at its next step. A run's id stands for its root. Sent to the root of a done run, it asks for changes. Sent to a question, it follows that up, and a terminal is shown the new answer. With -, the text is read from stdin.",
    options: {
      ...ATTACH,
      "--follow": "stay and follow the run",
      "--effort <level>": "reasoning effort for this message: low, medium, high, xhigh or max",
    },
    repeats: Object.keys(ATTACH),
    choices: { "--effort": EFFORTS },
    examples: ['muster send root "keep the old name as an alias" --follow'],
    load: () => import("./commands/send.ts"),
  },
  {
    usage: "stop [RUN|TASK]",
    group: "Work",
    summary: "stop a run or a task, and keep its work",
    details: "Stop it and all below it. Returns once they have stopped. The work is kept on a ref.",
    examples: ["muster stop", "muster stop k3f9/parser"],
    load: () => import("./commands/stop.ts"),
  },
  {
    usage: "update [RUN]",
    group: "Finish",
    summary: "bring a run up to the branch that it started from",
    details:
      "Merge what is new on the branch that a run started from into the run, and follow it. Conflicts and failing checks go to its agent. A clean merge that passes the checks needs no model call. Your checkout is not changed.",
    options: DETACH,
    examples: ["muster update", "muster update k3f9"],
    load: () => import("./commands/update.ts"),
  },
  {
    usage: "land [RUN]",
    group: "Finish",
    summary: "merge a done run into the current branch",
    details:
      "Merge a done run into the current branch. If that branch has moved, the checks run again on the merge. Uncommitted edits are never overwritten.",
    options: {
      "--try <n>": "take this try, whichever the evidence chose, and stop those still at work",
      "--earlier": "land the work that passed before a follow-up that was stopped or failed",
      "--squash": "make one commit of your own, through your hooks and signing",
      "-m, --message <text>":
        "the squash's message; by default it is written in the style of your log",
      "--pr": "push the branch and open or update a pull request, in place of merging",
    },
    examples: ["muster land", "muster land k3f9", "muster land --squash", "muster land --pr"],
    load: () => import("./commands/land.ts"),
  },
  {
    usage: "verify [REF]",
    group: "Finish",
    summary: "judge any change as a run's would be",
    details:
      "Run the checks on REF and on its merge base, compare them test by test, and name whatever weakens them. REF is by default the working tree, with what is uncommitted. It needs no key, and changes nothing in your checkout. Exits 0 if the change holds, and 1 if it is questioned or fails.",
    options: {
      "--base <ref>":
        "what to compare with (default: the remote's default branch, else main or master)",
      "--accept <path>": "accept the findings on this file, named as in the receipt (repeats)",
      "--review": "also have a model review the change, against --ask",
      "--ask <text>": "what the change was meant to do",
      "--markdown":
        "print the receipt as Markdown, for a comment or a job summary; with --json, add it as a field",
    },
    repeats: ["--accept <path>"],
    settings: [
      "check",
      "check_timeout",
      "check_retries",
      "test_report",
      "setup",
      "copy",
      "protect",
      "sandbox",
      "pass_env",
      "allow_path",
      "model",
      "review_model",
      "review_agent",
      "base_url",
      "effort",
    ],
    examples: [
      "muster verify",
      'muster verify my-branch --check "npm test"',
      "muster verify --accept test/dates.test.js --markdown",
    ],
    load: () => import("./commands/verify.ts"),
  },
  {
    usage: "advance <TASK>",
    group: "Serve",
    summary: "take one step of one agent",
    details: "Take one step, and print already-driven, nothing-due, stepped, held or ended.",
    examples: ["muster advance root"],
    load: () => import("./commands/advance.ts"),
  },
  {
    usage: "status [RUN]",
    group: "Look",
    summary: "list the runs, or show one (the default)",
    details: "List this checkout's runs and open decisions, or show one run with its tasks.",
    options: { "--all": "list the runs of every repository" },
    examples: ["muster", "muster status k3f9 --json"],
    load: () => import("./commands/status.ts"),
  },
  {
    usage: "wait [RUN]",
    group: "Look",
    summary: "follow a run without changing it",
    details: "Follow a run until it ends or cannot move, and exit by its state.",
    examples: ["muster wait", "muster wait k3f9 && muster land k3f9"],
    load: () => import("./commands/wait.ts"),
  },
  {
    usage: "log [RUN|TASK]",
    group: "Look",
    summary: "print what happened",
    details: "Print the events of a run or a task. With --json, one object a line.",
    options: { "-f, --follow": "go on until the run ends or cannot move" },
    examples: ["muster log", "muster log k3f9/root --follow"],
    load: () => import("./commands/log.ts"),
  },
  {
    usage: "diff [RUN|TASK]",
    group: "Finish",
    summary: "print what changed",
    details: "Print the changes of a run or a task as a patch.",
    options: { "--stat": "print how many lines of each file changed, as git does" },
    examples: ["muster diff --stat", "muster diff k3f9 > change.patch"],
    load: () => import("./commands/diff.ts"),
  },
  {
    usage: "path [TASK]",
    group: "Work",
    summary: "print a task's workspace",
    details:
      "Print the folder that a task works in, rebuilt and set up if it is gone. What you edit there joins the work at the next send or resume, and is checked. TASK is by default root, or the chosen try.",
    examples: ['code "$(muster path)"', "muster path k3f9/parser"],
    load: () => import("./commands/path.ts"),
  },
  {
    usage: "shell [TASK]",
    group: "Work",
    summary: "open your shell in a task's workspace",
    details:
      "Open your own shell, with no sandbox, in the folder that `muster path` prints. What you edit there joins the work at the next send or resume, and is checked.",
    examples: ["muster shell", "muster shell k3f9/parser"],
    load: () => import("./commands/shell.ts"),
  },
  {
    usage: "discard [RUN]",
    group: "Finish",
    summary: "drop a run, its branch and its workspaces",
    details:
      "Stop a run, take it off the board, and delete its branches and workspaces. Its work is first put on a ref, and the commit is printed.",
    examples: ["muster discard", "muster discard k3f9"],
    load: () => import("./commands/discard.ts"),
  },
  {
    usage: "inbox",
    group: "Decide",
    summary: "list the open decisions",
    details: "List the questions, permissions and logins that are waiting on a person.",
    options: { "--all": "list those of every repository" },
    examples: ["muster inbox", "muster inbox --all --json"],
    load: () => import("./commands/inbox.ts"),
  },
  {
    usage: "answer <ID> <TEXT...>",
    group: "Decide",
    summary: "answer a decision",
    details:
      "Answer a decision. The run then goes on in the background. A permission takes allow, or deny and a reason.",
    examples: ['muster answer d7 "use UTC"', "muster answer d8 deny not on Fridays"],
    load: () => import("./commands/answer.ts"),
  },
  {
    usage: "mode [WORD]",
    group: "Decide",
    summary: "print or set who is waited on",
    details:
      "Print this checkout's mode, or set it to managed, facilitator or product-thinker. While a decision is open, the mode is the addressee of the oldest one.",
    choices: { WORD: ["managed", "facilitator", "product-thinker"] },
    examples: ["muster mode", "muster mode product-thinker"],
    load: () => import("./commands/mode.ts"),
  },
  {
    usage: "statusline",
    group: "Look",
    summary: "print a line for a prompt or status bar",
    details:
      "Print who is waited on in this checkout, or in the folder that Claude Code names on stdin. Outside a repository, print nothing.",
    examples: ["muster statusline"],
    load: () => import("./commands/statusline.ts"),
  },
  {
    usage: "rules [ACTION] [TEXT...]",
    group: "Decide",
    summary: "list and accept remembered house rules",
    details:
      "List the rules, or change them with add TEXT, accept ID or remove ID. Agents propose rules with their remember tool. An accepted rule is in the brief of every later run in this checkout.",
    choices: { ACTION: ["add", "accept", "remove"] },
    examples: [
      "muster rules",
      "muster rules accept r3",
      'muster rules add "Dates are stored in UTC."',
    ],
    load: () => import("./commands/rules.ts"),
  },
  {
    usage: "skills",
    group: "Set up",
    summary: "list the skills and commands that /name expands",
    details:
      "They are read from .muster, .claude and .agents in this checkout, and from your own folders. An ask or a message that starts with /name expands one.",
    examples: ["muster skills", 'muster run "/fix-issue 123"'],
    load: () => import("./commands/skills.ts"),
  },
  {
    usage: "task <TOOL...>",
    group: "Serve",
    summary: "use a plan tool from an agent's shell",
    details:
      "In the shell of one of Muster's agents, call one of its plan tools, with the arguments as JSON on stdin or as flags. There, `muster task --help` lists the tools.",
    examples: [
      "muster task delegate < tasks.json",
      'muster task send --to parent --text "half done"',
    ],
    load: () => import("./commands/task.ts"),
  },
  {
    usage: "watch",
    group: "Panes",
    summary: "put blocked panes in the inbox",
    details:
      "Watch a terminal multiplexer's panes until interrupted, and open a decision each time that an agent in one blocks. With --json, one record a line.",
    options: {
      "--backend <name>": "tmux, herdr or rex (required)",
      "--server <socket>": "the server, if not the one that the backend's own command would use",
    },
    choices: { "--backend": ["tmux", "herdr", "rex"] },
    examples: ["muster watch --backend tmux", "muster watch --backend herdr --json"],
    load: () => import("./commands/watch.ts"),
  },
  {
    usage: "hooks <ACTION> <AGENT>",
    group: "Panes",
    summary: "install or remove an agent's hooks",
    details:
      "ACTION is install or remove, and AGENT is claude or codex. This changes your own settings for that agent, so that it reports to Muster when it waits for you. Your other settings and hooks stay.",
    choices: { ACTION: ["install", "remove"], AGENT: ["claude", "codex"] },
    examples: ["muster hooks install claude", "muster hooks remove codex"],
    load: () => import("./commands/hooks.ts"),
  },
  {
    usage: "report <STATUS>",
    group: "Panes",
    summary: "report a pane's state from any program",
    details:
      "STATUS is blocked, working, idle, done or gone. blocked opens a decision, once for each block, and working closes it.",
    options: {
      "--pane <id>": "the pane, by any name that stays the same (required)",
      "--detail <text>": "what it is waiting for",
    },
    choices: { STATUS: ["blocked", "working", "idle", "done", "gone"] },
    examples: [
      'muster report blocked --pane deploy --detail "Go live?"',
      "muster report working --pane deploy",
    ],
    load: () => import("./commands/report.ts"),
  },
  {
    usage: "hook <AGENT> [JSON]",
    group: "Panes",
    summary: "take an event from an agent's hook",
    details:
      "Read one hook event of claude or codex, from stdin or as JSON, and report the agent's state. It prints nothing and always exits 0. `muster hooks install` sets it up.",
    choices: { AGENT: ["claude", "codex"] },
    examples: ["muster hook claude < event.json"],
    load: () => import("./commands/hook.ts"),
  },
  {
    usage: "web",
    group: "Look",
    summary: "serve the web board",
    details:
      "Serve a board of every repository's runs on this machine's loopback address, until Ctrl-C. It prints two links: yours, and one for the product thinker that opens only their questions.",
    options: {
      "--port <number>": "the port, or 0 for any free one (default: 4780)",
      "--public-url <url>": "the address of your own tunnel to that port, for the links",
      "--new-tokens": "make new links, and end the old ones",
    },
    examples: ["muster web", "muster web --public-url https://board.example.com"],
    load: () => import("./commands/web.ts"),
  },
  {
    usage: "mcp",
    group: "Serve",
    summary: "serve Muster's tools to an agent over MCP",
    details:
      "Serve MCP on stdin and stdout, so that an interactive agent can start and follow runs in this checkout. It cannot answer decisions.",
    examples: ["muster mcp"],
    load: () => import("./commands/mcp.ts"),
  },
  {
    usage: "demo",
    group: "Set up",
    summary: "watch a run that needs no key",
    details:
      "Make a small repository in a temporary folder, and do a real run on it with a scripted model.",
    options: { "--web": "show it on the web board too, and serve that until Ctrl-C" },
    examples: ["muster demo", "muster demo --web"],
    load: () => import("./commands/demo.ts"),
  },
  {
    usage: "init",
    group: "Set up",
    summary: "write a muster.toml for this checkout",
    details: "Write a muster.toml with the checks and the setup that Muster infers.",
    examples: ["muster init"],
    load: () => import("./commands/init.ts"),
  },
  {
    usage: "checks [ACTION] [WHAT...]",
    group: "Set up",
    summary: "show the checks and where they came from",
    details:
      "Show the setup and the checks that a run would use, what of CI's is left out and why, and your remembered answers. With forget, drop those answers, or the one about a check, a test or setup.",
    choices: { ACTION: ["forget"] },
    examples: ["muster checks", 'muster checks forget "npm run lint"', "muster checks forget"],
    load: () => import("./commands/checks.ts"),
  },
  {
    usage: "doctor",
    group: "Set up",
    summary: "test the set-up",
    details:
      "Test what a run needs, and say how to mend what is missing. Each chosen model is sent one short request, in which it must call a tool.",
    settings: ["model", "base_url"],
    examples: ["muster doctor", "muster doctor --model ollama/qwen3"],
    load: () => import("./commands/doctor.ts"),
  },
  {
    usage: "completion <SHELL>",
    group: "Set up",
    summary: "print the completion for bash, zsh or fish",
    details:
      "Print a script that has SHELL complete Muster's commands and flags, and the ids of this checkout's runs, tasks and decisions.",
    choices: { SHELL: ["bash", "zsh", "fish"] },
    examples: [
      'eval "$(muster completion bash)"    # in ~/.bashrc',
      'eval "$(muster completion zsh)"     # in ~/.zshrc, after compinit',
      "muster completion fish > ~/.config/fish/completions/muster.fish",
    ],
    load: () => import("./commands/completion.ts"),
  },
  {
    usage: "worker",
    group: "Serve",
    summary: "work on the runs of a shared store",
    details:
      "Advance the tasks of runs that were started with --remote, on the PostgreSQL store that MUSTER_DATABASE_URL names. SIGTERM finishes each step and hands the work over.",
    options: { "--jobs <count>": "how many tasks to advance at once (default: 8)" },
    examples: ["MUSTER_DATABASE_URL=postgres://db.example.com/muster muster worker --jobs 4"],
    load: () => import("./commands/worker.ts"),
  },
  {
    usage: "gc",
    group: "Set up",
    summary: "free disk space",
    details:
      "Remove the files of runs that have ended, and old caches. Records, branches and kept work stay.",
    options: { "--older-than <duration>": "only what is at least this old (default: 7d)" },
    examples: ["muster gc", "muster gc --older-than 12h"],
    load: () => import("./commands/gc.ts"),
  },
  {
    usage: "notify <RUN>",
    group: null,
    summary: "send a run's notifications",
    details: "Send the notifications that a run has not yet sent. Muster starts this itself.",
    examples: ["muster notify k3f9"],
    load: () => import("./commands/notify.ts"),
  },
  {
    usage: "supervise <RUN>",
    group: null,
    summary: "serve a run",
    details: "Serve a run until nothing can move. Muster starts this itself for a detached run.",
    examples: ["muster supervise k3f9"],
    load: () => import("./commands/supervise.ts"),
  },
];
