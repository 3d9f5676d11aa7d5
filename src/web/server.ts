import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { linkOf, saveAccess } from "../attention/link.ts";
import { MusterError, messageOf } from "../errors.ts";
import { type Opening, openContext } from "../operations/open.ts";
import { siteOf } from "./site.ts";

const HOST = "127.0.0.1";

export interface Listening {
  /** 0 for any that is free. */
  port: number;
  /** Where the user's own tunnel to that port is reached. */
  publicUrl?: URL;
  newTokens?: boolean;
  /** Its model is scripted, so it takes no ask and no message. */
  isDemo?: boolean;
}

export interface ServedBoard {
  links: { url: string; productThinkerUrl: string };
  /** Where it listens, whatever the links say. */
  address: string;
  close(): Promise<void>;
}

export async function serveBoard(opening: Opening, listening: Listening): Promise<ServedBoard> {
  const { port, publicUrl, newTokens = false, isDemo = false } = listening;
  const opened = await openContext(opening);
  const server = createServer(getRequestListener(siteOf(opened, publicUrl, isDemo).fetch));
  const close = async (): Promise<void> => {
    server.close();
    server.closeAllConnections();
    await opened.close();
  };
  try {
    const address = await listen(server, port);
    const access = await saveAccess(opened.context.home, publicUrl?.origin ?? address, newTokens);
    const url = linkOf(access, "facilitator");
    return { links: { url, productThinkerUrl: linkOf(access, "product-thinker") }, address, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function listen(server: Server, port: number): Promise<string> {
  await once(server.listen(port, HOST), "listening").catch((cause: unknown) => {
    const text = `The board cannot use port ${port} (${messageOf(cause)}). If one is running there, use that. Otherwise give another --port, or 0 for any.`;
    throw new MusterError("failed", text, { cause });
  });
  return `http://${HOST}:${(server.address() as AddressInfo).port}`;
}
