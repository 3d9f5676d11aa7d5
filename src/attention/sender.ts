import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../environment.ts";
import type { Settings } from "../settings/settings.ts";
import { clip, tail } from "../text.ts";
import type { Notification } from "./notifications.ts";

const LIMIT_MS = 30_000;
const LAST_OUTPUT_MS = 500;
const MAX_COMPLAINT = 500;
const MAX_DESKTOP_TEXT = 300;

const SUBJECTS = { "run-ended": "the run's end", "pull-request-green": "the green pull request" };

interface Sending {
  settings: Pick<Settings, "notify" | "notify_product_thinker">;
  env: Environment;
  /** Where the command runs: never a folder that an agent or a repository fills. */
  home: string;
  limitMs?: number;
}

export function canReachAnyone({ settings, env }: Sending): boolean {
  return Boolean(settings.notify ?? settings.notify_product_thinker ?? desktopProgram(env));
}

/** Tells the addressee, and gives what went wrong with their command, if anything did. */
export async function send(
  notification: Notification,
  sending: Sending,
): Promise<string | undefined> {
  const { notify, notify_product_thinker: theirs = notify } = sending.settings;
  const command = notification.to === "product-thinker" ? theirs : notify;
  if (command !== undefined) {
    const fault = await execute(
      "sh",
      ["-c", command],
      `${JSON.stringify(notification)}\n`,
      sending,
    );
    const subject =
      notification.event === "decision" ? notification.id : SUBJECTS[notification.event];
    return fault && `The notify command for ${subject} ${fault}`;
  }
  const program = desktopProgram(sending.env);
  // It fails where nobody is logged in to a desktop, which is not worth a notice.
  if (program) await execute(program, desktopArguments(notification), "", sending);
  return undefined;
}

function desktopProgram({ PATH = "" }: Environment): string | undefined {
  const name = process.platform === "darwin" ? "osascript" : "notify-send";
  const folders = PATH.split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

function desktopArguments(notification: Notification): string[] {
  const plain = (text: string): string =>
    clip(text, MAX_DESKTOP_TEXT).replace(/[^\P{Cc}\n]/gu, " ");
  const [title, text] = [plain(notification.title), plain(notification.text)];
  if (process.platform === "darwin") {
    const show = "display notification (item 2 of argv) with title (item 1 of argv)";
    return ["-e", "on run argv", "-e", show, "-e", "end run", title, text];
  }
  // notify-send reads backslash escapes in the body, and desktops read markup there.
  const body = text
    .replaceAll("\\", "\\\\")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  return ["--app-name=Muster", "--", title, body];
}

/** Gives the end of a sentence on how the program failed, or undefined. */
function execute(
  program: string,
  args: string[],
  input: string,
  { env, home, limitMs = LIMIT_MS }: Sending,
): Promise<string | undefined> {
  return new Promise((resolve) => {
    const stdio = ["pipe", "ignore", "pipe"] as ["pipe", "ignore", "pipe"];
    const child = spawn(program, args, { cwd: home, env, detached: true, stdio });
    let complaint = "";
    const finish = (fault?: string): void => {
      clearTimeout(timer);
      resolve(fault);
    };
    let timer = setTimeout(() => {
      process.kill(-(child.pid as number), "SIGKILL");
      finish(`took over ${limitMs / 1000} s, and was ended.`);
    }, limitMs);
    child.stderr.setEncoding("utf8").on("data", (text) => {
      complaint = tail(complaint + text, MAX_COMPLAINT);
    });
    child.on("error", (error) => finish(`could not start: ${error.message}`));
    child.on("exit", () => {
      clearTimeout(timer);
      // What the command left in the background may hold stderr open.
      timer = setTimeout(() => child.stderr.destroy(), LAST_OUTPUT_MS);
    });
    child.on("close", (code, signal) => {
      const how = signal === null ? `exited with ${code}` : `was ended by ${signal}`;
      finish(code === 0 ? undefined : `${how}. ${complaint}`.trim());
    });
    child.stdin.on("error", () => {}).end(input);
  });
}
