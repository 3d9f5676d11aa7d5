import * as z from "zod";
import { MusterError } from "../errors.ts";
import { answerDecision, closedError } from "../rules/answers.ts";
import { closeLoneDecision } from "../rules/decisions.ts";
import { modeOf, parseMode, setMode } from "../rules/mode.ts";
import { endSettledRuns } from "../supervisor/settled.ts";
import { decisionView } from "../views/run-view.ts";
import { detach, name, operation, written } from "./context.ts";
import { requirePriceOfPick, whatIsLacking } from "./models.ts";
import { findRun } from "./targets.ts";

export const inbox = operation(
  z.object({ all: z.boolean().default(false) }),
  async (context, { all }) => {
    const checkout = all ? undefined : await context.checkout();
    await endSettledRuns(context.engine, { checkout }, context.signal);
    const open = await context.engine.store.read((reader) => reader.openDecisions({ checkout }));
    return open.map(decisionView);
  },
);

export const answer = operation(
  z.object({ id: name, text: written("answer"), note: written("note").optional(), detach }),
  async (context, input) => {
    const { engine, supervisors } = context;
    const decision = await engine.store.read((reader) =>
      reader.findDecision(input.id.toLowerCase()),
    );
    if (decision === undefined) {
      const text = `There is no decision ${JSON.stringify(input.id)}. \`muster inbox --all\` lists the open ones.`;
      throw new MusterError("input", text);
    }
    if (decision.closedAt !== null) throw closedError(decision);
    if (decision.run === null) {
      const closed = await engine.store.writeShared((writer) =>
        closeLoneDecision(writer, decision.id, input.text),
      );
      if (closed === undefined) throw closedError(decision);
      return decisionView(closed);
    }
    const run = await findRun(context, decision.run);
    if (decision.kind === "model") await requirePriceOfPick(context, run, input.text);
    // What the person has put right may be in this shell's environment.
    const isMended = decision.kind === "auth" || decision.kind === "setup";
    const replace = isMended && (await whatIsLacking(context, run)) === undefined;
    const serving = { detach: input.detach, replace };
    await supervisors.afterChange(run, serving, () =>
      engine.store.write(run.id, (tx) => answerDecision(tx, decision.id, input.text, input.note)),
    );
    return decisionView(decision);
  },
);

export const mode = operation(z.object({ set: name.optional() }), async (context, { set }) => {
  const { store } = context.engine;
  const word = set === undefined ? undefined : parseMode(set);
  const checkout = await context.checkout();
  if (word !== undefined) await store.writeShared((writer) => setMode(writer, checkout, word));
  return store.read(async (reader) =>
    modeOf(await reader.findCheckout(checkout), await reader.openDecisions({ checkout })),
  );
});
