// A shell with four commands: `add FILE WORD`, `drop FILE [WORD]`, `mend` and `check`. `held` may
// stand before one.
import assert from "node:assert/strict";
import { taskOf } from "./git.ts";

const MARKERS = /^(<<<<<<<|=======|>>>>>>>).*\n/gm;

/** Each line of one file is a test, and passes. */
export const testsIn = (files) => files["tests.txt"].split("\n").filter(Boolean);

export class Commands {
  /** The words that `add` has written. Each reply of the model makes up new ones. */
  written = new Set();
  passedTrees = new Set();
  /** Commands under way. One goes on if its supervisor dies, until it is ended. */
  running = new Set();
  #world;

  constructor(world) {
    this.#world = world;
  }

  shells(process) {
    const end = (matches) =>
      [...this.running].filter(matches).forEach((command) => void command.end());
    const open = ({ owner, directory, fence }) => {
      const shell = {
        directory,
        fence: { task: taskOf(directory), number: fence.number },
        process,
        sandboxed: true,
        run: (command) => process.effect("command", () => this.#start(command, { owner, shell })),
        close: async () => end((command) => command.shell === shell),
      };
      return shell;
    };
    return {
      open,
      endLeftovers: (owner, fence) =>
        process.effect("end leftovers", () =>
          end((each) => each.owner === owner && each.shell.fence.number < fence),
        ),
    };
  }

  #start({ text, signal }, { owner, shell }) {
    const { time, dice, git } = this.#world;
    if (git.diskBehind(shell.fence) !== git.disk)
      return { exit: 1, output: "Fenced.", ending: "exited" };
    if (signal.aborted) return { exit: 137, output: "", ending: "aborted" };
    return new Promise((resolve) => {
      const finish = (result) => {
        cancel();
        signal.removeEventListener("abort", command.end);
        if (this.running.delete(command)) resolve(result);
      };
      const command = {
        owner,
        shell,
        end: () => finish({ exit: 137, output: "", ending: "aborted" }),
      };
      const cancel = time.after(dice.below(300), () =>
        finish({ ...this.#run(text, shell), ending: "exited" }),
      );
      signal.addEventListener("abort", command.end);
      this.running.add(command);
    });
  }

  /** One that has started is inside the real folder, whatever fence is raised later. */
  #run(text, { directory, process }) {
    const { git, ledger } = this.#world;
    ledger.onFilesUsed(process, directory);
    const files = git.disk.get(directory);
    if (files === undefined) return { exit: 1, output: "The directory is gone." };
    const [verb, path, word] = text.replace(/^held /, "").split(" ");
    if (verb === "add") {
      assert(!this.written.has(word), `The command "${text}" ran twice.`);
      assert(
        !text.startsWith("held") || this.#world.allowed.has(word),
        `"${text}" ran with no permission.`,
      );
      this.written.add(word);
      files[path] = `${files[path] ?? ""}${word}\n`;
    }
    if (verb === "drop") files[path] = files[path].replace(word ? `${word}\n` : /^.*\n/, "");
    if (verb === "mend") {
      for (const name of Object.keys(files)) {
        const lines = files[name]
          .replace(MARKERS, "")
          .replace(/^BAD.*\n/gm, "")
          .split(/^/m);
        files[name] = [...new Set(lines)].join("");
      }
    }
    if (verb !== "check") return { exit: 0, output: word ?? "" };
    if (Object.values(files).some((content) => /^(BAD|<<<)/m.test(content)))
      return { exit: 1, output: "Red." };
    this.passedTrees.add(git.writeTree(files));
    const tests = testsIn(files).map((name) => ({
      name,
      group: "",
      file: "tests.txt",
      status: "passed",
    }));
    return { exit: 0, output: "", tests };
  }
}
