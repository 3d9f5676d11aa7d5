import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { systemClock } from "../clock.ts";
import type { CheckoutEffects, Effects, Memory, ThisProcess } from "../effects.ts";
import type { Environment } from "../environment.ts";
import { codeOf } from "../errors.ts";
import { TaskServers } from "../mcp/task-servers.ts";
import type { Model } from "../model/model.ts";
import { baseUrlFor } from "../model/providers.ts";
import { remembered } from "../remembered.ts";
import { SerialQueue } from "../serial-queue.ts";
import { OpenShells } from "../shell/open-shells.ts";
import type { RunBounds } from "../shell/shell-sandbox.ts";
import { SocketChannel } from "../shell/socket-channel.ts";
import { branchOf, type Run, refsOf } from "../store/records/run.ts";
import type { Store } from "../store/store.ts";
import { replaceFile } from "../workspace/disk.ts";
import type { RunRepository } from "../workspace/repository.ts";
import type { RunRepositoryOptions } from "../workspace/run-git.ts";
import { COMMAND_FILE } from "./context.ts";
import { healthOf, requireRepository } from "./health.ts";

interface Surroundings {
  store: Store;
  home: string;
  env: Environment;
  ownModel: Model | undefined;
  holder: string | undefined;
}

/** Each effect's code is loaded when it is first used, so that reading a status loads none. */
export function realEffects({ store, home, env, ownModel, holder }: Surroundings): Effects {
  const folderOf = (run: Run): string => run.folder ?? join(home, "runs", run.id);
  const models = new Map<string, Promise<Model>>();
  const repositories = new Map<string, Promise<(hurry: AbortSignal) => RunRepository>>();
  const channel = new SocketChannel(COMMAND_FILE, env);
  return {
    store,
    folderOf,
    clock: systemClock,
    process: thisProcess(holder ?? randomUUID(), home),
    health: healthOf({ home, env, folderOf }),
    checkout: checkoutEffects(env),
    memory: memoryIn(resultCacheOf(home)),
    runCheck: async (copy, check) =>
      (await import("../evidence/runners/runners.ts")).runReadingTests(copy, check),
    mcp: new TaskServers(env),
    channel,
    openShells: new OpenShells(channel),
    checkQueue: new SerialQueue(),
    model(name, settings, gateways) {
      const baseUrl = baseUrlFor(name, settings);
      return remembered(models, JSON.stringify([name, baseUrl, gateways]), async () => {
        if (name === ownModel?.name) return ownModel;
        return (await import("../model/connect.ts")).connectModel({ name, baseUrl, env, gateways });
      });
    },
    async outsideAgent(name) {
      if (name.startsWith("pane:"))
        return (await import("../agent/outside/pane/pane-agent.ts")).paneAgent(name, env);
      return (await import("../agent/outside/acp/acp-agent.ts")).acpAgent(name, env);
    },
    policy: async (settings) => (await import("../policy/policy.ts")).createPolicy(env, settings),
    async repository(run, hurry) {
      requireRepository(run);
      const options = { directory: folderOf(run), cacheDirectory: setupCacheOf(home), env };
      return (await remembered(repositories, run.id, () => openRepository(run, options)))(hurry);
    },
    forge: async ({ checkout }, settings, hurry) =>
      (await import("../forge/forges.ts")).forgeOf({ checkout, env, hurry }, settings),
    raiseFence: async (run, fence) =>
      (await import("../workspace/fence.ts")).raiseFence(folderOf(run), fence),
    async shells(run, { sandbox, allow_path: writable, pass_env: passEnv, pr }, folder) {
      // Any other run may need those logins to install, and hears nobody but its person.
      const meetsForge = pr || run.pr !== null || run.issue !== undefined;
      const logins =
        meetsForge && sandbox !== "off"
          ? await (await import("../workspace/git-logins.ts")).gitLoginsOf(run.checkout, env)
          : undefined;
      const bounds = { ...boundsOf(run, home, folder), sandbox, writable, logins };
      return (await import("../shell/bash-shell.ts")).createShells({ env, passEnv, bounds });
    },
  };
}

async function openRepository(
  run: Run,
  options: Omit<RunRepositoryOptions, "checkout">,
): Promise<(hurry: AbortSignal) => RunRepository> {
  if (run.remote !== undefined) {
    const { openRemoteRepository } = await import("../workspace/remote-repository.ts");
    return openRemoteRepository({
      ...options,
      branch: run.baseBranch,
      url: run.remote.url,
      refs: refsOf(run),
      base: run.base,
    });
  }
  const { openRunRepository } = await import("../workspace/run-repository.ts");
  const repository = await openRunRepository({
    ...options,
    checkout: run.checkout,
    branch: run.baseBranch,
  });
  return () => repository;
}

export function boundsOf(
  { checkout }: Pick<Run, "checkout">,
  home: string,
  folder: string,
): Omit<RunBounds, "writable"> {
  return {
    home,
    objects: join(folder, "git", "objects"),
    tempDirectory: join(folder, "tmp"),
    cacheDirectory: packageCacheOf(home, checkout),
    readable: [checkout, dirname(dirname(COMMAND_FILE))],
  };
}

/** What one project's commands leave in a cache never reaches another's. */
export function packageCacheOf(home: string, checkout: string): string {
  const project = createHash("sha256").update(checkout).digest("hex").slice(0, 16);
  return join(home, "cache", "packages", project);
}

export function setupCacheOf(home: string): string {
  return join(home, "cache");
}

export function resultCacheOf(home: string): string {
  return join(home, "cache", "results");
}

function memoryIn(folder: string): Memory {
  const fileOf = (key: string): string =>
    join(folder, createHash("sha256").update(key).digest("hex"));
  return {
    recall: (key) =>
      readFile(fileOf(key), "utf8")
        .then(JSON.parse)
        .catch(() => undefined),
    async keep(key, value) {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await replaceFile(fileOf(key), JSON.stringify(value));
    },
  };
}

function thisProcess(holder: string, home: string): ThisProcess {
  // Containers can share a host name and a store, and still not see each other's processes.
  const namespace = existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : "";
  return {
    holder,
    machine: `${hostname()} ${namespace}`,
    pid: process.pid,
    home: `${hostname()}:${home}`,
    isRunning(pid) {
      try {
        return process.kill(pid, 0) && !isZombie(pid);
      } catch (error) {
        return codeOf(error) === "EPERM";
      }
    },
  };
}

/** A killed process takes signals until it is reaped, which in a container may be never. */
function isZombie(pid: number): boolean {
  return (
    process.platform === "linux" && /\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"))
  );
}

function checkoutEffects(env: Environment): CheckoutEffects {
  const refs = (branches: readonly string[]): string[] =>
    branches.map((name) => `refs/heads/${name}`);
  return {
    requireNotCheckedOut: async ({ checkout }, branches) =>
      (await import("../workspace/checkout.ts")).requireNotCheckedOut(
        checkout,
        refs(branches),
        env,
      ),
    deleteBranches: async ({ checkout }, branches) =>
      (await import("../workspace/checkout.ts")).deleteRefs(checkout, refs(branches), env),
    push: async ({ checkout }, push, hurry) =>
      (await import("../forge/push.ts")).pushBranch({ checkout, env, hurry }, push),
    fetch: async ({ checkout }, branch, hurry) =>
      (await import("../forge/branches.ts")).fetchTip({ checkout, env, hurry }, branch),
    mergeBaseOf: async ({ checkout }, commits) =>
      (await import("../forge/branches.ts")).mergeBaseOf(checkout, env, commits),
    hasCiFiles: async ({ checkout }, commit) =>
      (await import("../forge/branches.ts")).hasCiFiles(checkout, env, commit),
    whileLanding: async ({ checkout }, signal, work) =>
      (await import("../workspace/land.ts")).whileLanding({ checkout, env, signal }, work),
    historyOf: async ({ checkout, base, earlierBases }, tip) =>
      (await import("../workspace/landing/history.ts")).historyIn(checkout, env, {
        tip,
        base,
        earlierBases,
      }),
    branchWithWork: async (run) =>
      (await import("../workspace/landing/history.ts")).branchWithWork(run.checkout, env, {
        id: run.id,
        branch: branchOf(run),
        firstBase: run.earlierBases?.[0] ?? run.base,
      }),
    skippedHooks: async ({ checkout }) =>
      (await import("../workspace/landing/hooks.ts")).skippedHooks(checkout, env),
    logOf: async ({ checkout, base, earlierBases = [] }, { head, tip }) =>
      (await import("../workspace/landing/log.ts")).readLog(checkout, env, {
        head,
        tip,
        bases: [base, ...earlierBases],
      }),
    commitAsPerson: async ({ checkout }, commit) =>
      (await import("../workspace/landing/own-commit.ts")).commitAsPerson(checkout, env, commit),
    afterOwnCommit: async ({ checkout }) =>
      (await import("../workspace/landing/own-commit.ts")).afterOwnCommit(checkout, env),
    overlapOf: async ({ checkout }, ends) =>
      (await import("../workspace/landing/overlap.ts")).readOverlap(checkout, env, ends),
    async planLanding(run, how) {
      const { planLanding } = await import("../workspace/land.ts");
      return planLanding({
        checkout: run.checkout,
        env,
        branch: branchOf(run),
        base: run.base,
        earlierBases: run.earlierBases,
        ...how,
      });
    },
    async applyLanding({ checkout, base }, landing) {
      const { applyLanding } = await import("../workspace/land.ts");
      return applyLanding({ checkout, env, landing, base });
    },
  };
}
