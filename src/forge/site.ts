import type { Forge } from "./forge.ts";
import type { ProgramRunner } from "./program.ts";

/** Where a checkout's pull requests are. */
export interface Site {
  runner: ProgramRunner;
  /**
   * The forge's front page, with no slash at the end: `https://example.com:3000/git`. The token may
   * go there, and to that forge's API.
   */
  address: string;
  /** The repository that pull requests lead to: `owner/name`, or `group/subgroup/name`. */
  repository: string;
  /** The repository that branches are pushed to. It is another only for a fork. */
  pushedRepository: string;
  /** For `Forge.gitRemote`. */
  gitRemote: string;
  /** Whether the person's settings say which forge this is, or where. */
  isNamed: boolean;
}

export type Choice = Pick<Site, "address" | "repository">;

/** A row of the table of forges. Loading its client is left until it is used. */
export interface ForgeKind {
  title: string;
  /** The public ones, which need no setting. */
  hosts: readonly string[];
  /** Variables by which the forge's own tools say which host their token is for. */
  hostVariables: readonly string[];
  /** If not, all but the last two parts of a remote's path belong to the forge's address. */
  hasSubgroups: boolean;
  load(): Promise<ForgeClient>;
}

/** What a forge's file exports. */
export interface ForgeClient {
  connect(site: Site): Forge | Promise<Forge>;
  /** Where the forge's own tools were told that pull requests lead. It comes before the remotes. */
  chosenFor?(site: Site): Promise<Choice | undefined>;
  /**
   * Asked when no remote says where pull requests lead. The repository that `site.repository` is a
   * fork of, unless the fork is a project of its own, as one with its own issues is.
   */
  parentOf?(site: Site): Promise<string | undefined>;
}
