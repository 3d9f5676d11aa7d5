// The PID namespace holds only the benchmark, so a process that is new belongs to the trial.
import { existsSync, readdirSync, readFileSync } from "node:fs";

export function processIds(except: readonly string[] = []): string[] {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name) && !except.includes(name));
}

function sum(files: string[], pattern: RegExp): number {
  return files.reduce((total, file) => {
    try {
      return total + Number(readFileSync(file, "utf8").match(pattern)?.[1] ?? 0);
    } catch {
      // It has just ended.
      return total;
    }
  }, 0);
}

export function pssMiB(pids: string[]): number {
  const files = pids.map((pid) => `/proc/${pid}/smaps_rollup`);
  return sum(files, /^Pss:\s+(\d+)/m) / 1024;
}

/** The time that all its threads have spent on a core. */
export function cpuMs(pid: string): number {
  const folder = `/proc/${pid}/task`;
  const threads = existsSync(folder) ? readdirSync(folder) : [];
  return (
    sum(
      threads.map((thread) => `${folder}/${thread}/schedstat`),
      /^(\d+)/,
    ) / 1e6
  );
}
