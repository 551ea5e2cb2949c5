import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import fetch from "node-fetch";
import { writeKubeconfig } from "../stack/control-plane.ts";
import { serve } from "../support/http.ts";
import { plane } from "./workload.ts";

/** "cut" lets the request take effect, but not its reply arrive. */
export type Fault = "refuse" | "hang" | "cut" | 403 | 409 | 429 | 500;

type Meddler = (request: IncomingMessage) => Fault | undefined;

export async function relay(
  upstream: string,
  request: IncomingMessage,
  response: ServerResponse,
  fault: Fault | undefined,
  agent?: Agent,
) {
  const sent = await buffer(request);
  if (fault === "hang") return;
  if (fault === "refuse") return void request.socket.destroy();
  if (typeof fault === "number")
    return void response.writeHead(fault, { "content-type": "application/json" }).end('{"message":"injected"}');
  const { authorization = "", "content-type": type = "application/json" } = request.headers;
  const options = {
    method: request.method,
    headers: { authorization, "content-type": type },
    body: sent.length > 0 ? sent : undefined,
    agent,
  };
  const reply = await fetch(upstream + request.url, options);
  const body = Buffer.from(await reply.arrayBuffer());
  response.writeHead(reply.status, {
    "content-type": reply.headers.get("content-type")!,
    "content-length": body.length,
  });
  if (fault === "cut") response.write(body.subarray(0, body.length / 2), () => request.socket.destroy());
  else response.end(body);
}

/** A loopback proxy in front of the real API server. Gives a kubeconfig that goes through it. */
export async function apiProxy(kubeconfig: string, meddle: Meddler) {
  const certificate = { key: readFileSync(join(plane.folder, "tls.key")), cert: readFileSync(plane.certificateFile) };
  const agent = new Agent({ ca: certificate.cert, keepAlive: true });
  const server = await serve(
    (request, response) => relay(plane.server, request, response, meddle(request), agent),
    certificate,
  );
  return writeKubeconfig({ ...plane, server }, JSON.parse(readFileSync(kubeconfig, "utf8")).users[0].user.token);
}
