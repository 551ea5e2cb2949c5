#!/usr/bin/env node
import { CommanderError } from "commander";
import { ExpectedError, UsageError } from "../src/errors.ts";
import { EXIT } from "./exit-codes.ts";
import { createProgram } from "./program.ts";
import { redactStandardStreams, registerProxySecrets } from "./redaction.ts";

registerProxySecrets();
redactStandardStreams();

// A reader such as `head` may leave early, and that must not end a run half-way.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  } else if (error instanceof ExpectedError) {
    process.stderr.write(`${error.message}\n`);
    process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.failed;
  } else {
    throw error;
  }
}
