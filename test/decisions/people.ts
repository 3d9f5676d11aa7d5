import { expect } from "vitest";
import { makeTeam } from "../teams/team.ts";

/** A team whose decisions are each answered after a restart, and cannot be answered twice. */
export async function makePeople(...args: Parameters<typeof makeTeam>) {
  const team = await makeTeam(...args);
  const answer = async ({ decisions: [decision] }, text: string) => {
    const muster = await team.open();
    const waiting = await muster.wait(await muster.resume({}));
    expect(waiting.decisions).toContainEqual(decision);
    await muster.answer({ id: decision.id, text });
    await expect(muster.answer({ id: decision.id, text })).rejects.toThrow("is closed");
    return muster.wait(waiting);
  };
  const run = (more = {}) => team.run({ review: false, ...more });
  return { ...team, run, answer };
}

export const kindsIn = (run) => run.decisions.map(({ kind }) => kind);
