import type { Comparison, Observations, Verifier } from "./verifier.ts";
import { addedCode } from "./verifiers/added-code.ts";
import { baseTests } from "./verifiers/base-tests.ts";
import { newTests } from "./verifiers/new-tests.ts";
import { oldTests } from "./verifiers/old-tests.ts";

const VERIFIERS: readonly Verifier[] = [baseTests, oldTests, newTests, addedCode];

/** Asks each verifier, one after another, since they share one copy for their trees. */
export async function askVerifiers(comparison: Comparison): Promise<Required<Observations>> {
  const all: Observations[] = [];
  for (const verifier of VERIFIERS) all.push(await verifier(comparison));
  return {
    findings: all.flatMap(({ findings }) => findings),
    notes: all.flatMap(({ notes }) => notes),
    failOnBase: all.flatMap(({ failOnBase = [] }) => failOnBase),
  };
}
