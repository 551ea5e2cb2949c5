import type { Agent } from "node:http";
import type { ProxyAgent, ProxyAgentOptions } from "proxy-agent";

const shared = new Map<string, Promise<Agent>>();

/** The library reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY. It is loaded at the first request. */
async function createAgent(options: ProxyAgentOptions): Promise<ProxyAgent> {
  return new (await import("proxy-agent")).ProxyAgent(options);
}

/**
 * The agent for outgoing requests, which reuses connections. `ca` replaces the trusted certificates. `timeoutMs` closes
 * a connection to a proxy that never answers, which aborting the request does not do.
 */
export function httpAgent(timeoutMs: number, ca?: string): Promise<Agent> {
  const key = `${timeoutMs} ${ca}`;
  if (!shared.has(key)) shared.set(key, createAgent({ keepAlive: true, timeout: timeoutMs, ca }));
  return shared.get(key)!;
}

/** An agent for one request that must not be sent twice. Until `isConnected()`, the server has surely received nothing. */
export async function singleUseAgent(timeoutMs: number): Promise<{ agent: Agent; isConnected: () => boolean }> {
  const agent = await createAgent({ timeout: timeoutMs });
  const connect = agent.connect.bind(agent);
  let isConnected = false;
  agent.connect = (request, options) => {
    request.once("socket", (socket) => {
      isConnected = !options.secureEndpoint && !socket.connecting;
      socket.once(options.secureEndpoint ? "secureConnect" : "connect", () => (isConnected = true));
    });
    return connect(request, options);
  };
  return { agent, isConnected: () => isConnected };
}
