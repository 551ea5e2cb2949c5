#!/usr/bin/env node
import { CommanderError } from "commander";
import { SlackError, TargetError, UsageError } from "../src/errors.ts";
import { EXIT } from "./exit-codes.ts";
import { createProgram } from "./program.ts";

// A reader such as `head` may leave early, and that must not end a run half-way.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  } else if (error instanceof UsageError || error instanceof TargetError || error instanceof SlackError) {
    process.stderr.write(`${error.message}\n`);
    process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.failed;
  } else {
    throw error;
  }
}
