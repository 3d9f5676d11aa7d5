import { MusterError } from "../errors.ts";
import type { Attachment } from "../store/records/attachment.ts";
import type { Transaction } from "../store/transaction.ts";

/** One that has been found fit to attach, and is not yet stored. */
export interface NewAttachment extends Pick<Attachment, "name" | "mediaType"> {
  bytes: Buffer;
}

/** One request may hold all of a run's. Past 20 images Anthropic takes only small ones. */
export const MAX_ATTACHMENTS = 20;
/** As base64 this is 20 MB, the most that Gemini takes in a request. */
const MAX_TOTAL_MB = 15;

/** Stores the files of the ask, or of a message to `task`. */
export async function attach(
  tx: Transaction,
  task: string,
  files: readonly NewAttachment[],
): Promise<void> {
  if (files.length === 0) return;
  const attachments = [...(tx.instructions.attachments ?? [])];
  requireRoom([...attachments.map(({ size }) => size), ...files.map(({ bytes }) => bytes.length)]);
  for (const { name, mediaType, bytes } of files) {
    const number = attachments.length + 1;
    attachments.push({ number, name, mediaType, size: bytes.length, task });
    await tx.addAttachment(number, bytes);
  }
  await tx.changeInstructions({ attachments });
}

/** Throws unless one run may have files of these sizes. */
export function requireRoom(sizes: readonly number[]): void {
  requireFewEnough(sizes.length);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (total <= MAX_TOTAL_MB * 1e6) return;
  const text = `That makes ${total} bytes of attached files, and the limit for a run is ${MAX_TOTAL_MB} MB.`;
  throw new MusterError("input", `${text} Attach fewer, or smaller ones.`);
}

export function requireFewEnough(count: number): void {
  if (count <= MAX_ATTACHMENTS) return;
  const text = `That makes ${count} attached files, and the limit for a run is ${MAX_ATTACHMENTS}.`;
  throw new MusterError("input", `${text} Attach fewer, or join the text files.`);
}
