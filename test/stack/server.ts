import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import getPort, { portNumbers } from "get-port";
import pRetry from "p-retry";
import { program } from "./programs.ts";

export const LOOPBACK = "127.0.0.1";

// A port is free until its server has started. So each worker has its own range, below the ports that the system hands out.
const FIRST_PORT = 12_000 + 200 * (Number(process.env.VITEST_POOL_ID ?? 0) % 100);
export const freePort = () => getPort({ host: LOOPBACK, port: portNumbers(FIRST_PORT, FIRST_PORT + 199) });

/** Most of the servers are written in Go. They use much less CPU time if they collect garbage less often. */
export const GO_SETTINGS = { GOGC: "800", GOMEMLIMIT: "1500MiB" };

/** Starts a program, waits until `isReady` stops throwing, and gives the way to stop it. */
export async function startServer(name: string, flags: string[], folder: string, isReady: () => Promise<unknown>) {
  const log = { file: join(folder, `${name}.log`), append: true };
  const child = execa(program(name), flags, {
    cwd: folder,
    env: GO_SETTINGS,
    stdout: log,
    stderr: log,
    buffer: false,
    reject: false,
  });
  const stop = async () => {
    child.kill("SIGKILL");
    await child;
  };
  try {
    await pRetry(isReady, { retries: 600, factor: 1, minTimeout: 100, shouldRetry: () => child.exitCode === null });
  } catch (cause) {
    await stop();
    throw new Error(`${name} did not start:\n${readFileSync(log.file, "utf8").slice(-2000)}`, { cause });
  }
  return stop;
}

export async function answers(url: string) {
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new Error(`${url} is not ready`);
}

/** A self-signed certificate for loopback, which is its own authority. */
export async function makeCertificate(folder: string) {
  const [keyFile, certificateFile] = [join(folder, "tls.key"), join(folder, "tls.crt")];
  const names = `subjectAltName=IP:${LOOPBACK},DNS:localhost`;
  await execa`${program("openssl")} req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost -addext ${names} -keyout ${keyFile} -out ${certificateFile}`;
  return { keyFile, certificateFile, key: readFileSync(keyFile), cert: readFileSync(certificateFile) };
}
