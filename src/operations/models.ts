import { installedAgents, presetOf, requireInstalled } from "../agent/outside/acp/presets.ts";
import { programOf } from "../agent/outside/pane/programs.ts";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { type Gateways, gatewaysOf } from "../model/addresses.ts";
import { baseUrlFor, DEFAULT_KEY_VARIABLES, parseModelName } from "../model/providers.ts";
import { requireUrl, routeOf } from "../model/route.ts";
import type { AgentDefinition } from "../project/definitions.ts";
import { definitionsOf, GENERAL } from "../project/definitions.ts";
import { isOutside, needsModel, outsideAgentsOf, PRESET_NAMES } from "../settings/agent-names.ts";
import type { Settings } from "../settings/settings.ts";
import { modelsOfTries, settingsInUse } from "../settings/tries.ts";
import type { Instructions, Run } from "../store/records/run.ts";
import type { TaskSpec } from "../store/records/task.ts";
import type { Context } from "./context.ts";

export function requireAgents(instructions: Pick<Instructions, "settings" | "definitions">): void {
  const known = definitionsOf(instructions).map(({ name }) => name);
  const { agent, review_agent, try_agent = [] } = instructions.settings;
  const unknown = [agent, review_agent, ...try_agent].find(
    (name) => name !== undefined && !known.includes(name) && !isOutside(name),
  );
  if (unknown === undefined) return;
  throw new MusterError(
    "input",
    `The agent ${JSON.stringify(unknown)} is unknown. There are: ${known.join(", ")}. ` +
      `Define another in .muster/agents/, or use a program: ${PRESET_NAMES.join(", ")} or acp:COMMAND.`,
  );
}

/** Refuses a run whose models cannot be called from here, or priced against its budget. */
export async function requireModels(
  { env, ownModel }: Context,
  instructions: Instructions,
  plan: readonly TaskSpec[] = [],
): Promise<void> {
  const { model } = instructions.settings;
  requireAgents(instructions);
  if (instructions.settings.serial_checks && instructions.settings.remote !== undefined) {
    throw new MusterError(
      "input",
      "--serial-checks cannot be kept across machines. Leave it out, or use --jobs 1.",
    );
  }
  const inUse = settingsInUse(instructions.settings);
  for (const name of new Set(inUse.flatMap(outsideAgentsOf)))
    requireOutside(name, env, instructions.settings);
  if (!inUse.some(needsModel)) return;
  if (model === undefined) throw new MusterError("input", waysToChoose(env));
  const modelsWith = (definitions: readonly AgentDefinition[]): string[] =>
    modelsOf({ ...instructions, definitions });
  const { agent = GENERAL.name, review_agent, try_agent = [] } = instructions.settings;
  const named = new Set([agent, review_agent, ...try_agent, ...plan.map((task) => task.agent)]);
  for (const name of modelsWith(instructions.definitions.filter((each) => named.has(each.name)))) {
    if (name !== ownModel) await requireRoute(name, instructions, env);
  }
  // A worker may delegate to any definition.
  const picked = Object.values(instructions.pickedModels);
  await requirePrices(instructions, [...modelsWith(instructions.definitions), ...picked]);
}

/** Why a supervisor with this environment could not call the run's models, if it could not. */
export async function whatIsLacking(context: Context, run: Run): Promise<string | undefined> {
  try {
    await requireModels(context, await context.engine.store.instructionsOf(run));
    return undefined;
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    return error.message;
  }
}

function modelsOf({
  settings,
  definitions,
  pickedModels,
}: Pick<Instructions, "settings" | "pickedModels"> & {
  definitions: readonly AgentDefinition[];
}): string[] {
  const { model, worker_model, review_model } = settings;
  const defined = definitions.map((definition) => definition.model);
  return [model, worker_model, review_model, ...modelsOfTries(settings), ...defined]
    .filter((name): name is string => name !== undefined && name !== "pick")
    .map((name) => pickedModels[name] ?? name);
}

async function requireRoute(
  name: string,
  { settings, gateways }: Instructions,
  env: Environment,
): Promise<void> {
  const baseUrl = baseUrlFor(name, settings);
  if (settings.remote === undefined) await routeOf({ name, baseUrl, env, gateways });
  // The machines of a fleet have their own keys, logins and addresses, but for this provider's.
  else if (parseModelName(name).provider === "compatible") requireUrl(name, baseUrl);
}

/** A model's name, with where and how it would be called. Throws if it could not be. */
export async function describeRoute(
  name: string,
  settings: Settings,
  env: Environment,
): Promise<string> {
  const { baseUrl, isUsual, key, site } = await routeOf({
    name,
    baseUrl: baseUrlFor(name, settings),
    env,
  });
  const means = key ? "with its key" : site ? "with your cloud login" : "with no key";
  return `${name}${isUsual ? "" : ` at ${baseUrl}`} (${means})`;
}

/** The addresses that this environment gives a run's models, for the run to store. */
export function gatewaysFor({ env, ownModel }: Context, instructions: Instructions): Gateways {
  const names = settingsInUse(instructions.settings).some(needsModel) ? modelsOf(instructions) : [];
  return gatewaysOf(
    names.filter((name) => name !== ownModel),
    instructions.settings,
    env,
  );
}

/** A model that a person picks in a decision counts against the budget as any other does. */
export async function requirePriceOfPick(
  { engine }: Context,
  run: Run,
  name: string,
): Promise<void> {
  parseModelName(name);
  await requirePrices(await engine.store.instructionsOf(run), [name]);
}

async function requirePrices(
  { settings, definitions }: Instructions,
  names: readonly string[],
): Promise<void> {
  if (settings.budget === undefined) return;
  const { hasPrice } = await import("../model/prices.ts");
  for (const name of new Set(names)) {
    if (await hasPrice(name, baseUrlFor(name, settings))) continue;
    const owner = definitions.find((definition) => definition.model === name);
    const whose = owner === undefined ? "" : `, the model of the agent ${owner.name}`;
    throw new MusterError(
      "input",
      `No price is known for ${name}${whose}, so --budget cannot be kept. Choose another model, or use --max-tokens.`,
    );
  }
}

function requireOutside(name: string, env: Environment, { budget, max_tokens }: Settings): void {
  const isPane = name.startsWith("pane:");
  if (isPane) programOf(name);
  if (isPane && max_tokens !== undefined) {
    throw new MusterError(
      "input",
      `The agent ${name} reports no tokens, so --max-tokens cannot be kept. Use --timeout.`,
    );
  }
  const reportsCost = !isPane && presetOf(name).cost !== undefined;
  requireInstalled(name, env);
  if (budget === undefined || reportsCost) return;
  throw new MusterError(
    "input",
    `The agent ${name} is not known to report its cost, so --budget cannot be kept. ` +
      "Use --timeout or --max-steps.",
  );
}

function waysToChoose(env: Environment): string {
  return [
    "No model is chosen, and no key is set. Do one of these:",
    `- set one of ${DEFAULT_KEY_VARIABLES.join(", ")}`,
    ...installedAgents(env).map((name) => `- use an agent that is installed: --agent ${name}`),
    "- use your cloud: --model bedrock/NAME, vertex/NAME or azure/DEPLOYMENT",
    "- use a local model: --model ollama/NAME",
    "- use another server: --model compatible/NAME --base-url URL",
    "- see a run that needs no key: muster demo",
  ].join("\n");
}
