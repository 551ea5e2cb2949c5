import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { LOOPBACK } from "../stack/server.ts";

/** A loopback server that lasts until the end of the test. */
export async function serve(
  handle: (request: IncomingMessage, response: ServerResponse) => unknown,
  certificate?: { key: Buffer; cert: Buffer },
) {
  const listener: RequestListener = (request, response) => void handle(request, response);
  const server = certificate ? createTlsServer(certificate, listener) : createServer(listener);
  await once(server.listen(0, LOOPBACK), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `${certificate ? "https" : "http"}://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
}
