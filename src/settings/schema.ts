import * as z from "zod";
import { EFFORTS } from "../model/model.ts";
import {
  count,
  dollars,
  duration,
  type Kind,
  listOf,
  oneOf,
  onOrOff,
  path,
  text,
  textOrEmpty,
  variableName,
  webAddress,
} from "./kinds.ts";
import type { Settings } from "./settings.ts";

const model = text("a model as provider/name");
const agent = text("the name of an agent");
const globs = listOf(text("a glob"));

export const KINDS: { [K in keyof Required<Settings>]: Kind<Required<Settings>[K]> } = {
  model,
  worker_model: model,
  review_model: model,
  base_url: webAddress,
  effort: oneOf(EFFORTS),
  from: text("a branch, a tag, a commit or working-tree"),
  check: listOf(text("a command")),
  check_timeout: duration,
  check_retries: count(0),
  serial_checks: onOrOff,
  setup: textOrEmpty('a command, or "" for none'),
  copy: globs,
  protect: globs,
  review: onOrOff,
  max_fixes: count(0),
  plan: path,
  jobs: count(1),
  budget: dollars,
  max_tokens: count(1),
  timeout: duration,
  max_steps: count(1),
  max_tasks: count(0),
  max_depth: count(0),
  sandbox: oneOf(["auto", "on", "off"]),
  pass_env: listOf(variableName),
  allow_path: listOf(path),
  hold: globs,
  gate: text("a command"),
  mcp_config: path,
  approve_plan: onOrOff,
  unattended: onOrOff,
  notify: text("a command"),
  notify_product_thinker: text("a command"),
  agent,
  review_agent: agent,
  remote: text("the URL or name of a git remote"),
  land: onOrOff,
  pr: onOrOff,
};

export const settingsSchema: z.ZodType<Partial<Settings>> = z.strictObject(
  Object.fromEntries(
    Object.entries(KINDS).map(([key, { schema, accepts }]) => [
      key,
      schema.describe(accepts).optional(),
    ]),
  ),
);
