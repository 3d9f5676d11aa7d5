// What a run takes from the issue that it is started from.
import { MAX_IMAGE_MB } from "../agent/images.ts";
import { isRefusal, MusterError } from "../errors.ts";
import type { Forge, Issue } from "../forge/forge.ts";
import { forgeOf } from "../forge/forges.ts";
import { askOf, findIssue } from "../forge/issue-ask.ts";
import type { NewAttachment } from "../rules/attachments.ts";
import { MAX_ATTACHMENTS, requireRoom } from "../rules/attachments.ts";
import type { Settings } from "../settings/settings.ts";
import type { RunIssue } from "../store/records/run.ts";
import { counted, firstLine, paragraphs } from "../text.ts";
import { imageAttachment } from "./attached-files.ts";
import type { Context } from "./context.ts";

interface FromIssue {
  issue: RunIssue;
  /** It follows what the person wrote, if they did, and never expands as `/name`. */
  ask: string;
  images: NewAttachment[];
  notices: string[];
}

interface Beside {
  settings: Settings;
  /** The person's own files, which have first call on the room. */
  attached: readonly NewAttachment[];
}

/** `name` is a number or an address. Whatever keeps the issue from being read is bad input. */
export async function takeIssue(
  context: Context,
  name: string | number,
  beside: Beside,
): Promise<FromIssue> {
  const runner = { checkout: await context.checkout(), env: context.env, hurry: context.signal };
  try {
    const forge = await forgeOf(runner, beside.settings);
    return await readAll(forge, await findIssue(forge, name), beside);
  } catch (cause) {
    throw isRefusal(cause) ? new MusterError("input", cause.message, { cause }) : cause;
  }
}

async function readAll(
  forge: Forge,
  issue: Issue,
  { settings, attached }: Beside,
): Promise<FromIssue> {
  const { text, images: addresses, notices } = await askOf(forge, issue, settings.hear_bot ?? []);
  const { images, faults } = await fetchImages(forge, addresses, attached);
  const { number, url, title } = issue;
  return {
    issue: { number, url, title: firstLine(title) },
    ask: paragraphs(text, faults.join("\n")),
    images,
    notices: [...notices, ...faults],
  };
}

/** An image that cannot be had stops nothing: a sentence in `faults` names it. */
async function fetchImages(
  forge: Forge,
  addresses: readonly string[],
  attached: readonly NewAttachment[],
): Promise<{ images: NewAttachment[]; faults: string[] }> {
  const images: NewAttachment[] = [];
  const faults: string[] = [];
  for (const address of addresses.slice(0, MAX_ATTACHMENTS)) {
    try {
      const image = await fetchImage(forge, address);
      requireRoom([...attached, ...images, image].map(({ bytes }) => bytes.length));
      images.push(image);
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      const named = JSON.stringify(firstLine(address, 200));
      faults.push(`The issue's image ${named} is not attached. ${error.message}`);
    }
  }
  const more = addresses.length - MAX_ATTACHMENTS;
  if (more > 0)
    faults.push(
      `Left out of the issue: ${counted(more, "image")} past the first ${MAX_ATTACHMENTS}.`,
    );
  return { images, faults };
}

async function fetchImage(forge: Forge, address: string): Promise<NewAttachment> {
  const bytes = await forge.download(address, MAX_IMAGE_MB * 1e6);
  if (bytes === undefined) throw new MusterError("refused", "It was not uploaded to the forge.");
  return imageAttachment(address.replace(/[?#].*/, ""), Buffer.from(bytes));
}
