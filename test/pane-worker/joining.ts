import { spawnSync } from "node:child_process";

/** Does what a person would in the pane whose attach command is in `text`. */
export function paneIn(text: string) {
  const [, socket] = text.match(/tmux -S (\S+) attach/);
  const tmux = (...args) => spawnSync("tmux", ["-u", "-S", socket, ...args], { encoding: "utf8" });
  return {
    press: (...keys) => tmux("send-keys", ...keys),
    screen: () => tmux("capture-pane", "-p").stdout,
    isOpen: () => tmux("has-session").status === 0,
  };
}

/** Waits for one open decision whose text has `words`, and gives all that are open. */
export function decisionsAbout({ json, until }, words: string | RegExp) {
  return until(`a decision says ${words}`, async () => {
    const decisions = await json(["inbox"]);
    return decisions.some(({ text }) => text.match(words)) && decisions;
  });
}

export async function eventsOf({ muster }, kind: string) {
  const { stdout } = await muster(["log", "--json"]);
  const events = stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  return events.filter((event) => event.kind === kind);
}
