import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  type JSONRPCMessage,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  type TransportSendOptions,
} from "@modelcontextprotocol/client";
import type { Environment } from "../environment.ts";
import { patientFetch } from "../model/patient-fetch.ts";
import type { HttpServer } from "./config.ts";

const GOODBYE_MS = 1000;
const BROKEN = "The connection broke before it answered. The call may or may not have run.";

export function httpTransport({ url, type, headers }: HttpServer, env: Environment): Transport {
  const Kind = type === "sse" ? SSEClientTransport : SessionTransport;
  return new Kind(url, { requestInit: { headers }, fetch: patientFetch(env) });
}

/** Whether the server turned a first message away as one that speaks only the older SSE does. */
export function wantsSse(server: HttpServer, error: unknown): boolean {
  return server.type === undefined && [400, 404, 405].includes(statusOf(error) ?? 0);
}

/**
 * Whether the server no longer knows the session, and so did not run the call. The protocol says
 * 404, and servers that follow the SDK's example say 400.
 */
export function isSessionGone(error: unknown): boolean {
  const status = statusOf(error);
  return status === 404 || (status === 400 && /session|not initialized/i.test(String(error)));
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof SdkHttpError ? error.status : undefined;
}

class SessionTransport extends StreamableHTTPClientTransport {
  /** The SDK would wait out the time limit for an answer whose stream has broken for good. */
  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // The client drops this if the request has had its answer.
    const error = { code: INTERNAL_ERROR, message: BROKEN };
    const onRequestStreamEnd = (): void =>
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  /** Ends the session too, so that the server can free what it holds for the task. */
  override async close(): Promise<void> {
    const giveUp = setTimeout(() => super.close(), GOODBYE_MS);
    await this.terminateSession().catch(() => {});
    clearTimeout(giveUp);
    await super.close();
  }
}
