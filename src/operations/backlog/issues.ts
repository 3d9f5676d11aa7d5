// A backlog's issues on the forge, and how one of them gets its only run.
import { MusterError } from "../../errors.ts";
import { defaultBranchOf, fetchTip } from "../../forge/branches.ts";
import type { Forge, Issue } from "../../forge/forge.ts";
import { forgeOf } from "../../forge/forges.ts";
import { IssueMarks } from "../../forge/issue-marks.ts";
import type { ProgramRunner } from "../../forge/program.ts";
import { Outrun } from "../../rules/backlog.ts";
import { type Run, refsOf } from "../../store/records/run.ts";
import { type Base, deleteRefs } from "../../workspace/checkout.ts";
import { removeAll } from "../../workspace/disk.ts";
import type { Context } from "../context.ts";
import { draft, launch, requireMeans, unusedId } from "../start.ts";
import { type Order, requireStartable } from "./order.ts";

interface Reach {
  runner: ProgramRunner;
  forge: Forge;
  marks: IssueMarks;
}

export class Issues {
  readonly #context: Context;
  readonly #order: Order;
  readonly #reach: Reach;

  private constructor(context: Context, order: Order, reach: Reach) {
    this.#context = context;
    this.#order = order;
    this.#reach = reach;
  }

  static async open(context: Context, order: Order): Promise<Issues> {
    await requireStartable(context, order);
    const runner = { checkout: order.backlog.checkout, env: context.env, hurry: context.signal };
    const identity = await context.engine.store.writeShared((writer) => writer.identity());
    const forge = await forgeOf(runner, order.settled);
    return new Issues(context, order, {
      runner,
      forge,
      marks: await IssueMarks.of(runner, identity),
    });
  }

  async requireForge(): Promise<void> {
    await this.#reach.forge.requireLogin();
  }

  /** The open ones that have the label and never had a run, oldest first. */
  async withoutRun(): Promise<Issue[]> {
    const { forge, marks } = this.#reach;
    const labelled = await forge.issuesLabelled(this.#order.label);
    const taken = await this.#context.engine.store.read((reader) => reader.takenIssues());
    const fresh = labelled.filter(({ url }) => !taken.has(url));
    if (fresh.length === 0) return [];
    const marked = await marks.ofOthers();
    return fresh.filter(({ number }) => !marked.has(number));
  }

  /** On the forge's default branch, or on the one there that the setting `from` names. */
  async newestBase(): Promise<Base> {
    const { runner, forge } = this.#reach;
    const { from } = this.#order.settled;
    const remote = forge.gitRemote;
    const name = from === "HEAD" ? await defaultBranchOf(runner, remote) : from;
    const commit = name === undefined ? undefined : await fetchTip(runner, { name, remote });
    if (name && commit) return { commit, branch: name, leftOut: [] };
    const lacking = name === undefined ? "default branch" : `branch ${JSON.stringify(name)}`;
    throw new MusterError(
      "input",
      `The forge has no ${lacking}. Name one that it has with --from.`,
    );
  }

  /** All that can refuse the run comes before its mark, so an issue that cannot start stays free. */
  async start(issue: number, base: Base): Promise<Run | "taken" | "no-room"> {
    const context = this.#context;
    const { attach, backlog, maxRuns, totalBudget: budget } = this.#order;
    // It names the branch that the pull request leads to.
    const settings = { ...this.#order.settings, from: base.branch ?? "HEAD" };
    const drafted = await draft(context, { issue, attach, settings }, base);
    drafted.notices.push(...(await requireMeans(context, drafted)));
    const id = await unusedId(context);
    if (!(await this.#reach.marks.leave(issue))) return "taken";
    const membership = { label: backlog.label, budget, holder: context.engine.presence.id };
    try {
      return await launch(context, drafted, { id, detach: false, backlog: membership, maxRuns });
    } catch (error) {
      if (!(error instanceof Outrun)) throw error;
      await this.#removeTraces(error.run);
      return error.outcome;
    }
  }

  async #removeTraces(unstored: Run): Promise<void> {
    const { engine, env } = this.#context;
    await deleteRefs(unstored.checkout, [`${refsOf(unstored)}/base`], env);
    await removeAll(engine.folderOf(unstored));
  }
}
