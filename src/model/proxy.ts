import type { Agent } from "node:http";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";

/** The way to `url` if `HTTPS_PROXY` names one. As in curl, the names in lower case come first. */
export async function proxyFor(url: string, env: Environment): Promise<Agent | undefined> {
  const { protocol, hostname } = new URL(url);
  const proxy = env.https_proxy || env.HTTPS_PROXY;
  if (protocol !== "https:" || !proxy) return undefined;
  const exempt = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  const isExempt = (name: string): boolean =>
    name === "*" || `.${hostname}`.endsWith(name.replace(/^\*?\.?/, "."));
  if (exempt.filter(Boolean).some(isExempt)) return undefined;
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!URL.canParse(address) || !/^https?:/i.test(address)) {
    throw new MusterError("input", "HTTPS_PROXY takes an address such as http://proxy:3128.");
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(address, { keepAlive: true });
}
