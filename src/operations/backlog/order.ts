// What a backlog was asked to do, and whether that can be done from here.
import * as z from "zod";
import { MusterError } from "../../errors.ts";
import { loadSettings } from "../../settings/layers.ts";
import type { Settings } from "../../settings/settings.ts";
import type { BacklogName } from "../../store/records/run.ts";
import { attachables } from "../attached-files.ts";
import { type Context, givenSettings } from "../context.ts";
import { requireModels } from "../models.ts";
import { draft, requireMeans } from "../start.ts";

export const input = z.object({
  label: z.string().trim().min(1).max(200),
  once: z.boolean().default(false),
  maxRuns: z.int().min(1).default(3),
  totalBudget: z.number().positive().optional(),
  attach: attachables,
  settings: givenSettings,
});

export interface Order extends z.infer<typeof input> {
  backlog: BacklogName;
  /** With every layer, as they were when the backlog began. Each run reads the files afresh. */
  settled: Settings;
}

/** Each would keep an issue from ending as a pull request that this machine follows. */
const UNFIT = ["land", "read_only", "remote"] as const;

export async function orderOf(context: Context, given: z.infer<typeof input>): Promise<Order> {
  const { env, cwd } = context;
  const checkout = await context.checkout();
  // A standing `land` is meant for the runs that a person starts.
  const settings = { land: false, read_only: false, ...given.settings, pr: true };
  const unfit = UNFIT.find((key) => settings[key]);
  if (unfit !== undefined) throw unfitError(unfit);
  const settled = await loadSettings({ given: settings, checkout, env, cwd });
  if (settled.remote !== undefined) throw unfitError("remote");
  const backlog = { checkout, label: given.label.toLowerCase() };
  return { ...given, settings, settled, backlog };
}

function unfitError(key: (typeof UNFIT)[number]): MusterError {
  const text = `A backlog makes pull requests from this machine, so it cannot take --${key.replace("_", "-")}. Leave that setting out.`;
  return new MusterError("input", text);
}

/** Refuses at once what would keep every issue from starting, even while there is none. */
export async function requireStartable(context: Context, order: Order): Promise<void> {
  const { attach, totalBudget } = order;
  const drafted = await draft(context, {
    ask: "Any issue",
    attach,
    settings: { ...order.settings, from: "HEAD" },
  });
  await requireMeans(context, drafted);
  if (totalBudget === undefined) return;
  const { instructions, plan } = drafted;
  const settings = { ...instructions.settings, budget: totalBudget };
  await requireModels(context, { ...instructions, settings }, plan).catch((error: unknown) => {
    if (!(error instanceof MusterError)) throw error;
    throw new MusterError("input", error.message.replace("--budget", "--total-budget"));
  });
}
