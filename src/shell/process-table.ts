import { execFile } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";

export interface RunningProcess {
  pid: number;
  parent: number;
  /** Where `ps` is the source it is the process group, since macOS does not show sessions. */
  session: number;
  group: number;
  /** Its numbers in the PID namespace below ours, if it is in one. */
  inner(): { pid: number; group: number } | undefined;
  /** Holds `NAME=value` for each variable that it was started with. */
  environment(): string;
}

let nextTable: Promise<RunningProcess[]> | undefined;

/** The processes that are alive after this call. Callers that ask together share one reading. */
export function processTable(): Promise<RunningProcess[]> {
  nextTable ??= setImmediate().then(() => {
    nextTable = undefined;
    return process.platform === "linux" ? fromProc() : fromPs();
  });
  return nextTable;
}

function fromProc(): RunningProcess[] {
  return readdirSync("/proc").flatMap((name) => {
    const pid = Number(name);
    if (!pid) return [];
    const stat = statLine(pid);
    // The program's name comes before these, in brackets, and may itself hold any character.
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 4);
    if (state === "Z" || !Number(session)) return [];
    let environment: string | undefined;
    return {
      pid,
      parent: Number(parent),
      session: Number(session),
      group: Number(group),
      inner: () => innerNumbers(procFile(pid, "status")),
      environment: () => (environment ??= procFile(pid, "environ")),
    };
  });
}

function innerNumbers(status: string): { pid: number; group: number } | undefined {
  const [, pid, group] = /^NSpid:\t\d+\t(\d+).*\nNSpgid:\t\d+\t(\d+)/m.exec(status) ?? [];
  return pid === undefined ? undefined : { pid: Number(pid), group: Number(group) };
}

const statBuffer = Buffer.alloc(256);

/** The start of /proc/PID/stat in one read, since it is read for every process on the machine. */
function statLine(pid: number): string {
  let fd: number | undefined;
  try {
    fd = openSync(`/proc/${pid}/stat`, "r");
    return statBuffer.toString("latin1", 0, readSync(fd, statBuffer));
  } catch {
    return "";
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Empty if the process has ended or is another user's. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

async function fromPs(): Promise<RunningProcess[]> {
  const args = ["-axwwE", "-o", "pid=,ppid=,pgid=,stat=,command="];
  const { stdout } = await promisify(execFile)("/bin/ps", args, { maxBuffer: Infinity });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* (.*)$/gm)].map(
    ([, pid, parent, group, commandAndVariables = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      session: Number(group),
      group: Number(group),
      inner: () => undefined,
      environment: () => commandAndVariables,
    }),
  );
}
