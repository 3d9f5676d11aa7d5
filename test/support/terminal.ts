// A shell in a tmux of its own, to type into and to look at. It does not need vitest.
import { execFileSync } from "node:child_process";
import { join } from "node:path";

export function openTerminal({ root, top, env }, { columns = 80, rows = 40 } = {}) {
  const server = ["-u", "-S", join(root, "tmux"), "-f", "/dev/null"];
  const tmux = (...args) => execFileSync("tmux", [...server, ...args], { env }).toString();
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", top, "bash --norc");
  return {
    tmux,
    keys: (...names) => tmux("send-keys", ...names),
    /** With what has scrolled off, and with lines that the terminal wrapped joined again. */
    screen: () => tmux("capture-pane", "-p", "-J", "-S", "-"),
    close: () => void tmux("kill-server"),
  };
}
