import { MusterError } from "../errors.ts";
import { PROVIDERS, requireBaseUrl, requireKey } from "../model/providers.ts";
import type { Terms } from "../records/run.ts";
import type { Context } from "./context.ts";

/** Refuses a run whose models cannot be called from here, or priced against its budget. */
export async function requireModels({ env, ownModel }: Context, terms: Terms): Promise<void> {
  const { model, worker_model, review_model, base_url, budget } = terms.settings;
  if (model === undefined) throw new MusterError("input", waysToChoose());
  const asked = [model, worker_model ?? model, review_model ?? model];
  for (const name of new Set(asked.map((each) => terms.pickedModels[each] ?? each))) {
    if (name !== ownModel) {
      requireKey(name, env);
      requireBaseUrl(name, base_url);
    }
    if (
      budget !== undefined &&
      !(await (await import("../model/prices.ts")).hasPrice(name, base_url))
    ) {
      throw new MusterError(
        "input",
        `No price is known for ${name}, so --budget cannot be kept. Use --max-tokens.`,
      );
    }
  }
}

function waysToChoose(): string {
  const variables = Object.values(PROVIDERS).flatMap(({ defaultId, keyVariables }) =>
    defaultId ? keyVariables.slice(0, 1) : [],
  );
  return [
    "No model is chosen, and no key is set. Do one of these:",
    `- set one of ${variables.join(", ")}`,
    "- use a local model: --model ollama/NAME",
    "- use another server: --model compatible/NAME --base-url URL",
    "- see a run that needs no key: muster demo",
  ].join("\n");
}
