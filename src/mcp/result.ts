import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { judgeImage } from "../agent/images.ts";
import { jsonOf } from "../json.ts";
import type { ToolResult } from "../model/history.ts";
import { clip } from "../text.ts";

const MAX_RESULT_CHARACTERS = 50_000;

const text = z.string().optional().catch(undefined);
const part = z
  .object({
    type: z.string(),
    text,
    data: text,
    uri: text,
    resource: z.object({ uri: text, text, blob: text, mimeType: text }).optional(),
  })
  .catch({ type: "unreadable" });

/** Looser than the protocol, since the tool has run and one odd part must not cost its result. */
export const callResult = z.object({
  content: z.array(part).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().optional().catch(undefined),
});

type Part = z.infer<typeof part>;

/** What a server answered, as a model is told it: text, and the first image that can be shown. */
export function resultOf(answer: z.infer<typeof callResult>): ToolResult {
  const texts: string[] = [];
  let image: ToolResult["image"];
  for (const part of answer.content ?? []) {
    const shown = show(part, image === undefined);
    texts.push(shown.text);
    image ??= shown.image;
  }
  const data = answer.structuredContent ?? undefined;
  if (data !== undefined && !isRepeatedIn(texts, data)) texts.push(JSON.stringify(data));
  const text = texts.join("\n").trim() || "Done, with no output.";
  return { text: clip(text, MAX_RESULT_CHARACTERS), isError: answer.isError, image };
}

function show({ type, text, data, uri, resource }: Part, hasRoom: boolean): ToolResult {
  const isImage = type === "image" || resource?.mimeType?.startsWith("image/");
  const base64 = data ?? resource?.blob;
  if (isImage && base64 !== undefined) {
    return hasRoom ? showImage(base64) : { text: "[Not shown: a result holds only one image.]" };
  }
  return { text: text ?? uri ?? resource?.text ?? `[Not shown: ${resource?.uri ?? type}]` };
}

function showImage(base64: string): ToolResult {
  // Some servers send a whole data URL.
  const verdict = judgeImage(Buffer.from(base64.replace(/^data:[^,]*,/, ""), "base64"));
  if ("fault" in verdict) return { text: `[Not shown. ${verdict.fault}]` };
  return { text: `[${verdict.image.mediaType}]`, image: verdict.image };
}

/** The protocol recommends a copy in the text, and the SDKs wrap a bare result in one field. */
function isRepeatedIn(texts: readonly string[], data: unknown): boolean {
  const fields = Object.values(data ?? {});
  const forms = fields.length === 1 ? [data, fields[0]] : [data];
  return texts.some((text) =>
    forms.some((form) => form === text || isDeepStrictEqual(form, jsonOf(text))),
  );
}
