import { z } from "zod";
import { EFFORTS } from "../model/model.ts";
import type { TaskSpec } from "../records/task.ts";

const MAX_TEXT = 100_000;

// Bounds are refinements, which cost no bytes in the schema that a model is sent.
const text = z
  .string()
  .refine((value) => value.length <= MAX_TEXT, `is over ${MAX_TEXT} characters`);
const filled = text.refine((value) => value.trim() !== "", "is empty");

/** An id names a folder and a ref too. */
const id = z
  .string()
  .refine(
    (value) => /^[A-Za-z0-9][\w-]{0,63}$/.test(value),
    "must be 1 to 64 letters, digits, - or _, and start with a letter or digit",
  );

export const taskSchema: z.ZodType<TaskSpec> = z.strictObject({
  id,
  title: filled,
  description: filled,
  acceptance: text.optional().describe("What a reviewer must find true"),
  deliverables: z.array(text).optional(),
  checks: z.array(filled).optional().describe("Commands that must exit 0"),
  after: z.array(id).optional().describe("Tasks that must land first"),
  agent: z.string().optional(),
  effort: z.enum(EFFORTS).optional(),
  replaces: id.optional().describe("A failed task whose followers now follow this"),
});
