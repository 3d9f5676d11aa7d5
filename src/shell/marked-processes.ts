// Every process inherits a marker, `_MUSTER_<owner's hash>=<fence>:<shell>.<command>.`, so a prefix
// of it names an owner's, a shell's or a command's processes. The owner is in the variable's name so
// that a Muster inside a Muster adds a marker and hides none.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** Time between SIGTERM and SIGKILL, in which git, for one, removes its lock files. */
const GRACE_MS = 500;
/** A process that is stuck in the kernel outlasts even SIGKILL. */
const GIVE_UP_MS = 5000;

export function markerName(owner: string): string {
  return `_MUSTER_${createHash("sha256").update(owner).digest("hex").slice(0, 16)}`;
}

/** How the marks start of whoever has the fence with this number. */
export function markOf(fence: number): string {
  return `${fence}:`;
}

/** Text that a process's environment holds, or a test of that environment. */
type Marker = string | ((environment: string) => boolean);

/** An owner's processes from before a fence. So a frozen process cannot end its successor's. */
export function markedBefore(owner: string, fence: number): Marker {
  const pattern = new RegExp(`${markerName(owner)}=(?:(\\d+):)?`);
  return (environment) => {
    const found = pattern.exec(environment);
    return found !== null && Number(found[1] ?? 0) < fence;
  };
}

/** Ends the processes that carry `marker`, and those in their sessions that have dropped it. */
export function endMarked(marker: Marker): Promise<void> {
  return endChosen(sessionsCarrying(marker));
}

/** For Muster's own programs, such as git, which share a session with the person's shell. */
export function endProcessesWith(marker: Marker): Promise<void> {
  return endChosen((table) => table.filter((each) => carries(each, marker)));
}

function carries({ environment }: RunningProcess, marker: Marker): boolean {
  return typeof marker === "string" ? environment().includes(marker) : marker(environment());
}

/**
 * Ends what runs in the marked sandboxes, but not their first two processes, bubblewrap's and the
 * shell. When those end, the kernel kills the rest with no time to clean up.
 */
export function endInSandbox(marker: string): Promise<void> {
  const ofShell = sessionsCarrying(marker);
  return endChosen((table) =>
    withDescendants(ofShell(table), table).filter((each) => (each.inner()?.pid ?? 0) > 2),
  );
}

interface CommandProcesses {
  shellMarker: string;
  marker: string;
  /** As the shell numbers it. Unknown if the command never began. */
  group: number | undefined;
  /** The pid of the bubblewrap that gives the shell a PID namespace, if one does. */
  bubblewrap: number | undefined;
}

/** Ends one command's processes, and leaves its shell and earlier jobs running. */
export function endCommand(command: CommandProcesses): Promise<void> {
  const { shellMarker, marker, group = Infinity, bubblewrap } = command;
  const ofShell = sessionsCarrying(shellMarker);
  const isInGroup = (each: RunningProcess): boolean =>
    bubblewrap === undefined
      ? each.group === group
      : each.session === bubblewrap && each.inner()?.group === group;
  return endChosen((table) => {
    const marked = ofShell(table);
    const own = marked.filter((each) => each.environment().includes(marker) || isInGroup(each));
    // A namespace's first process adopts daemons that left both session and marker. Their numbers
    // say whether they began after the command did.
    const adopter = marked.find((each) => each.parent === bubblewrap);
    const daemons = table.filter(
      (each) =>
        each.parent === adopter?.pid && !marked.includes(each) && (each.inner()?.pid ?? 0) > group,
    );
    // A fork of bash shows only the shell's marker, and may have a group of its own.
    return withDescendants([...own, ...daemons], table);
  });
}

function withDescendants(some: RunningProcess[], table: RunningProcess[]): RunningProcess[] {
  const found = new Set(some);
  for (const { pid } of found) {
    for (const each of table) if (each.parent === pid) found.add(each);
  }
  return [...found];
}

/** The number of every session that began outside this PID namespace, as in a container. */
const FOREIGN_SESSION = 0;

type Choice = (table: RunningProcess[]) => RunningProcess[];

/**
 * A shell starts a session, and no process can join an existing one: all members of a marked
 * process's session descend from the shell. A session is remembered for as long as it has members.
 */
function sessionsCarrying(marker: Marker): Choice {
  let sessions = new Set<number>();
  return (table) => {
    const known = table.filter((each) => sessions.has(each.session) || carries(each, marker));
    sessions = new Set(known.map((each) => each.session));
    sessions.delete(table.find((each) => each.pid === process.pid)?.session ?? FOREIGN_SESSION);
    sessions.delete(FOREIGN_SESSION);
    return table.filter((each) => sessions.has(each.session));
  };
}

/** Looks again after each round of signals, since a process can fork before its signal arrives. */
async function endChosen(choose: Choice): Promise<void> {
  const began = performance.now();
  let asked = new Set<number>();
  for (let pauseMs = 1; performance.now() - began < GIVE_UP_MS; pauseMs *= 2) {
    const table = await processTable();
    const pids = new Set(choose(table).map((each) => each.pid));
    // One that outlives its parent may no longer be chosen.
    for (const { pid } of table) if (asked.has(pid)) pids.add(pid);
    if (pids.size === 0) return;
    const graceIsOver = performance.now() - began > GRACE_MS;
    for (const pid of pids) {
      if (graceIsOver) send(pid, "SIGKILL");
      else if (!asked.has(pid)) send(pid, "SIGTERM");
    }
    asked = pids;
    await sleep(Math.min(pauseMs, 50));
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended, or has become another user's.
  }
}

interface RunningProcess {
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
function processTable(): Promise<RunningProcess[]> {
  nextTable ??= setImmediate().then(() => {
    nextTable = undefined;
    return process.platform === "linux" ? fromProc() : fromPs();
  });
  return nextTable;
}

/** Linux's PF_KTHREAD. */
const KERNEL_THREAD = 0x20_0000;

function fromProc(): RunningProcess[] {
  return readdirSync("/proc").flatMap((name) => {
    const pid = Number(name);
    if (!pid) return [];
    const stat = statLine(pid);
    // The program's name comes before these, in brackets, and may itself hold any character.
    const [state, parent, group, session, , , flags] = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ", 7);
    if (flags === undefined || state === "Z" || Number(flags) & KERNEL_THREAD) return [];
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
