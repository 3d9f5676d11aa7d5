import { once } from "node:events";
import { MusterError } from "../../errors.ts";
import { type Listening, serveBoard } from "../../web/server.ts";
import { EXIT } from "../exit.ts";
import { catchInterrupts } from "../interrupt.ts";
import { type Invocation, show } from "../invocation.ts";

interface Options {
  port?: string;
  publicUrl?: string;
  newTokens?: boolean;
}

export default function web(
  invocation: Invocation,
  { port = "4780", publicUrl, newTokens }: Options,
): Promise<number> {
  const tunnel = publicUrl === undefined ? undefined : parsePublicUrl(publicUrl);
  return serveUntilInterrupted(invocation, { port: parsePort(port), publicUrl: tunnel, newTokens });
}

/** Prints the board's links, and does `meanwhile` while it is served. */
export async function serveUntilInterrupted(
  invocation: Invocation,
  listening: Listening,
  meanwhile?: (url: string) => Promise<void>,
): Promise<number> {
  const { cwd, env, model } = invocation;
  const interrupted = once(catchInterrupts(), "abort");
  const { links, address, close } = await serveBoard({ cwd, env, model }, listening);
  try {
    show(invocation, links, ({ url, productThinkerUrl }, { style }) => [
      `Your board, which can start and land runs:  ${style.cyan(url)}`,
      `For the product thinker, only questions:    ${style.cyan(productThinkerUrl)}`,
      style.dim(`Listening on ${address}. Ctrl-C ends the board.`),
    ]);
    await meanwhile?.(links.url);
    await interrupted;
    return EXIT.interrupted;
  } finally {
    await close();
  }
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new MusterError(
    "input",
    `--port is ${JSON.stringify(text)}. Give a number up to 65535, or 0 for any free port.`,
  );
}

function parsePublicUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new MusterError(
    "input",
    `--public-url is ${JSON.stringify(text)}. Give your tunnel's address with no path, such as https://board.example.com.`,
  );
}
