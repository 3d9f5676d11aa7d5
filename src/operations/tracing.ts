import { type Environment, firstSet } from "../environment.ts";
import type { Engine } from "../supervisor/lease.ts";
import type { Exporter } from "../telemetry/exporter.ts";

const ENDPOINTS = ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"];

/** Without an endpoint, none of its code is loaded. */
export async function exporterFor(engine: Engine, env: Environment): Promise<Exporter | undefined> {
  const is = (name: string, value: string): boolean => env[name]?.trim().toLowerCase() === value;
  const isOff = is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none");
  if (isOff || firstSet(env, ENDPOINTS) === undefined) return undefined;
  return new (await import("../telemetry/exporter.ts")).Exporter(engine, env);
}
