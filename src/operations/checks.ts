// The setup and the checks of a checkout. Settings come first, then what a person has answered
// there, and then what the project's files suggest.

import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { type Inferred, infer } from "../project/infer.ts";
import { loadSettings } from "../settings/layers.ts";
import type { Settings } from "../settings/settings.ts";
import { findProgram } from "../shell/find-program.ts";
import { openStore } from "../store/open.ts";
import { peek } from "../store/peek.ts";
import type { Answers, Checkout } from "../store/records/checkout.ts";
import type { Origin, Origins } from "../store/records/origins.ts";
import type { Instructions } from "../store/records/run.ts";
import { findCheckout, resolveBase, withProject } from "../workspace/checkout.ts";
import type { Commit } from "../workspace/repository.ts";

const WAIVED = "was waived by you";

interface Question {
  checkout: string;
  env: Environment;
  settings: Pick<Settings, "check" | "setup">;
  answers: Answers | undefined;
  base: Commit;
  /** Gives the checks if the base has none. */
  otherwise?: Commit;
}

/** The part of a run's instructions that says how its work is set up and checked. */
interface Chosen extends Pick<Instructions, "checksInferred" | "waived" | "waivedTests"> {
  /** An inferred setup is left unset, since each tree gets its own. */
  settings: Pick<Settings, "setup"> & { check: string[] };
  origins: Origins;
}

export async function chooseChecks(question: Question): Promise<Chosen> {
  const { settings, answers = {} } = question;
  const inferred = await inferFor(question);
  const answered = inferred.checks.map((check) => ({
    check,
    replacement: answers.checks?.find(({ command }) => command === check.command)?.replacement,
  }));
  const waived = answered.filter(({ replacement }) => replacement === "").map(({ check }) => check);
  const kept = answered.flatMap(({ check, replacement }): Origin[] => {
    if (replacement === undefined) return [{ ...check, kind: "inferred" }];
    return replacement === "" ? [] : [{ command: replacement, kind: "remembered" }];
  });
  const checks = settings.check?.map((command): Origin => ({ command, kind: "given" })) ?? [
    ...new Map(kept.map((origin) => [origin.command, origin])).values(),
  ];
  return {
    settings: {
      setup: settings.setup ?? answers.setup,
      check: checks.map(({ command }) => command),
    },
    checksInferred: settings.check === undefined,
    waived: waived.map(({ command }) => command),
    waivedTests: answers.waivedTests,
    origins: {
      setup:
        originOf(settings.setup, "given") ??
        originOf(answers.setup, "remembered") ??
        originOf(inferred.setup, "inferred"),
      checks,
      leftOut: [...waived.map((check) => ({ ...check, reason: WAIVED })), ...inferred.leftOut],
    },
  };
}

function originOf(command: string | undefined, kind: Origin["kind"]): Origin | null {
  return command === undefined ? null : { command, kind };
}

async function inferFor({ checkout, env, settings, base, otherwise }: Question): Promise<Inferred> {
  // What lies in the checkout, such as an activated environment, is in no clean copy.
  const isInstalled = (program: string): boolean =>
    findProgram(program, env).some((path) => !path.startsWith(`${checkout}/`));
  const wantsChecks = settings.check === undefined;
  const at = (commit: Commit): Promise<Inferred> =>
    withProject(checkout, commit, env, (project) => infer(project, isInstalled, wantsChecks));
  const inferred = await at(base);
  if (!wantsChecks || inferred.checks.length > 0 || otherwise === undefined) return inferred;
  return { ...(await at(otherwise)), setup: inferred.setup };
}

export interface CheckoutChecks {
  /** What a run would now use. */
  origins: Origins;
  remembered: Answers;
}

/** `forget` is `setup`, a check or a test that is remembered, or true for all that is. */
export async function checks({
  cwd,
  env,
  forget,
}: {
  cwd: string;
  env: Environment;
  forget?: string | true;
}): Promise<CheckoutChecks> {
  const checkout = await findCheckout(cwd, env);
  if (forget !== undefined) await forgetAnswers(checkout, env, forget);
  const settings = await loadSettings({ given: {}, checkout, env, cwd });
  const { commit: base } = await resolveBase(checkout, settings.from, env);
  const { setup, checks, waivedTests }: Answers = (await peek(env, checkout)).checkout ?? {};
  const answers = { setup, checks: checks ?? [], waivedTests: waivedTests ?? [] };
  const { origins } = await chooseChecks({ checkout, env, settings, answers, base });
  return { origins, remembered: answers };
}

async function forgetAnswers(path: string, env: Environment, what: string | true): Promise<void> {
  const store = await openStore(env);
  await store
    .writeShared(async (writer) => {
      const checkout = await writer.findCheckout(path);
      const after = checkout && without(checkout, what);
      if (what !== true && JSON.stringify(after) === JSON.stringify(checkout)) {
        const text = `Nothing is remembered here about ${JSON.stringify(what)}. \`muster checks\` lists what is.`;
        throw new MusterError("input", text);
      }
      if (after) await writer.saveCheckout(after);
    })
    .finally(() => store.close());
}

function without(checkout: Checkout, what: string | true): Checkout {
  const stays = (...names: string[]): boolean => what !== true && !names.includes(what);
  return {
    ...checkout,
    setup: stays("setup") ? checkout.setup : undefined,
    checks: checkout.checks?.filter(({ command, replacement }) => stays(command, replacement)),
    waivedTests: checkout.waivedTests?.filter((label) => stays(label)),
  };
}
