import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect, createServer as createTcpServer, type Socket } from "node:net";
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

/** A loopback server that accepts connections and never sends a byte. Gives its host and port. */
export async function serveSilence() {
  const sockets: Socket[] = [];
  const server = createTcpServer((socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, LOOPBACK), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `${LOOPBACK}:${(server.address() as AddressInfo).port}`;
}

/** A proxy that tunnels to loopback ports only, or answers every request for a tunnel with `refusal`. */
export async function serveProxy(refusal?: number) {
  const tunnels: { address: string; authorization: string | undefined }[] = [];
  const server = createServer().on("connect", (request, client: Socket) => {
    tunnels.push({ address: request.url!, authorization: request.headers["proxy-authorization"] });
    closeOnError(client);
    if (refusal) return void client.end(`HTTP/1.1 ${refusal} No\r\ncontent-length: 0\r\n\r\n`);
    const upstream = closeOnError(connect(Number(request.url!.split(":")[1]), LOOPBACK));
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(upstream).pipe(client);
    client.on("close", () => upstream.destroy());
  });
  await once(server.listen(0, LOOPBACK), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`, tunnels };
}

const closeOnError = (socket: Socket) => socket.on("error", () => socket.destroy());
