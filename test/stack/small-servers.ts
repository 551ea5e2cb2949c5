import { Redis } from "ioredis";
import { answers, LOOPBACK, startServer } from "./server.ts";

/** Keeps nothing on disk, so it comes back empty. */
export function startRedis(folder: string, port: number) {
  const ping = async () => {
    const client = new Redis({ host: LOOPBACK, port, lazyConnect: true, retryStrategy: () => null }).on(
      "error",
      () => {},
    );
    await client.connect();
    client.disconnect();
  };
  return startServer("redis-server", ["--bind", LOOPBACK, "--port", String(port), "--save", ""], folder, ping);
}

export function startPushgateway(folder: string, port: number) {
  const flags = [`--web.listen-address=${LOOPBACK}:${port}`, "--persistence.file="];
  return startServer("prometheus-pushgateway", flags, folder, () => answers(`http://${LOOPBACK}:${port}/-/ready`));
}
