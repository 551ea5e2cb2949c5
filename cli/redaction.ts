import { inspect } from "node:util";
import { redact, redactOutput, registerUrl } from "../src/secrets.ts";
import { EXIT } from "./exit-codes.ts";

/** The proxy library reads these variables itself, and accepts them without a scheme. */
export function registerProxySecrets(): void {
  for (const [name, value = ""] of Object.entries(process.env)) {
    const url = /^(https?|all)_proxy$/i.test(name) && URL.parse(value.includes("://") ? value : `http://${value}`);
    if (url) registerUrl(url);
  }
}

/** Removes secrets from results, logs and stack traces, whoever writes them. */
export function redactStandardStreams(): void {
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (...words: unknown[]) => boolean;
    stream.write = (chunk: unknown, ...rest: unknown[]) =>
      write(typeof chunk === "string" ? redactOutput(chunk) : chunk, ...rest);
  }
  // Node would print the error directly to the file descriptor.
  process.on("uncaughtException", (error) => {
    process.stderr.write(`${redact(inspect(error))}\n`);
    process.exit(EXIT.failed);
  });
}
