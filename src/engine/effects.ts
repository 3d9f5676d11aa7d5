import type { Clock } from "../clock.ts";
import type { Model } from "../model/model.ts";
import type { Policy } from "../policy/ruling.ts";
import type { Run } from "../records/run.ts";
import type { Settings } from "../settings/settings.ts";
import type { Channel } from "../shell/channel.ts";
import type { Shells } from "../shell/shell.ts";
import type { Store } from "../store/store.ts";
import type { WorkspaceTool } from "../tools/tool.ts";
import type { Landing, ReadyLanding } from "../workspace/land.ts";
import type { PullRequest } from "../workspace/pull-request.ts";
import type { RunRepository } from "../workspace/repository.ts";
import type { OutsideAgent } from "./outside-agent.ts";

export interface ThisProcess {
  /** Its id as a holder of leases, which no other process ever has. */
  holder: string;
  /** Processes with the same value can see each other's ids. */
  machine: string;
  pid: number;
  /** Its host and `MUSTER_HOME`. Processes with the same value share their workspaces. */
  home: string;
  isRunning(pid: number): boolean;
}

/** Handing a run's branch over: merged into the person's current one, or as a pull request. */
export interface Lander {
  plan(run: Run, message: string): Promise<Landing>;
  apply(run: Run, landing: ReadyLanding): Promise<void>;
  /** Gives the URL. */
  propose(request: PullRequest): Promise<string>;
}

export interface McpServers {
  /** The tools of the servers that `mcp_config` names. */
  tools(settings: Settings): Promise<readonly WorkspaceTool[]>;
  close(): Promise<void>;
}

/** All that the engine does to the world. It is passed in, so that a simulation can stand in. */
export interface Effects {
  store: Store;
  clock: Clock;
  process: ThisProcess;
  lander: Lander;
  mcp: McpServers;
  channel: Channel;
  model(name: string, settings: Settings): Promise<Model>;
  /** The driver for a name that `isOutside`. */
  outsideAgent(name: string): Promise<OutsideAgent>;
  policy(settings: Settings): Promise<Policy>;
  repository(run: Run): Promise<RunRepository>;
  /** `folder` is what `folderOf` gives. */
  shells(run: Run, settings: Settings, folder: string): Promise<Shells>;
  /** The run's own folder on this machine. */
  folderOf(run: Run): string;
}
