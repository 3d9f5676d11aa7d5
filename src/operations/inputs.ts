import * as z from "zod";
import type { Settings } from "../settings/settings.ts";

const MAX_TEXT_BYTES = 1024 * 1024;

/** Something that a person wrote, such as an ask. */
export function written(what: string): z.ZodType<string> {
  return z
    .string()
    .refine((text) => text.trim() !== "", `The ${what} is empty. Say what you want in words.`)
    .refine(
      (text) => Buffer.byteLength(text) <= MAX_TEXT_BYTES,
      `The ${what} is over 1 MiB. Put the long part in a file, and name the file in the ${what}.`,
    )
    .overwrite((text) => text.trim());
}

export const name = z.string().max(200);
export const detach = z.boolean().default(false);

/** Each value is checked where the layers of settings are put together. */
export const givenSettings: z.ZodType<Partial<Settings>> = z.looseObject({}).default({});
