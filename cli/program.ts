import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { DEFAULT_CONFIG } from "./options.ts";

const { version, description } = createRequire(import.meta.url)("forewarm/package.json") as Record<string, string>;

/** A command's code and libraries load only when it runs. */
function lazily<Arguments extends unknown[]>(
  load: () => Promise<(...received: Arguments) => Promise<number>>,
): (...received: Arguments) => Promise<void> {
  return async (...received) => {
    process.exitCode = await (await load())(...received);
  };
}

function withConfig(command: Command): Command {
  return command
    .option("--config <file>", `the config file (default: ${DEFAULT_CONFIG})`)
    .option("--target <name>", "only this target")
    .option("--json", "print JSON");
}

function withSource(command: Command): Command {
  return withConfig(command)
    .optionsGroup("Settings, which override the config's:")
    .option("--capacity <rps>", "requests a second that one replica serves well")
    .option("--cold-start <duration>", "from a pod's creation to serving (default: 10m)")
    .option("--interval <duration>", "time between ticks (default: 5m)")
    .option("--timezone <zone>", "for seasons, and for times without an offset (default: UTC)")
    .option("--coverage <share>", "higher buys more replicas for less risk (default: 0.95)")
    .option("--gpus <count>", "GPUs in one replica (default: as in the pods, or 1)")
    .option("--price <amount>", "the price of a GPU-hour")
    .optionsGroup("History from a file, with no server contacted:")
    .option("--history <file>", "a CSV file, a request log or a saved query_range reply")
    .option("--column <name>", "the series to use, if there are several")
    .option("--sum", "add the series up")
    .addOption(
      new Option("--values <kind>", "what the numbers are").choices([
        "rate",
        "counter",
        "per-minute",
        "per-step",
        "request-log",
      ]),
    )
    .addOption(new Option("--gaps <kind>", "what absent rows and empty cells mean").choices(["unknown", "zero"]))
    .addOption(new Option("--date-order <order>", "how to read 01/02/2027").choices(["day-first", "month-first"]))
    .addOption(new Option("--decimal <mark>", "how to read 1,234").choices(["point", "comma"]))
    .optionsGroup("Options:")
    .option("--details", "with several targets, also show each one in full")
    .option("--html <file>", "also write a page with charts");
}

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  forewarm ${line}`).join("\n")}`;
}

export function createProgram(): Command {
  const program = new Command("forewarm")
    .description(description!)
    .version(version!)
    .exitOverride()
    .showHelpAfterError("Add --help for usage.")
    .addHelpText("after", examples("demo", "plan --history traffic.csv --capacity 4", "run --config forewarm.yaml"));
  const writing = () => import("./commands/write.ts");

  program
    .command("demo")
    .description("watch a generated working week; needs no cluster")
    .option("--html <file>", "also write a page with charts")
    .action(lazily(async () => (await import("./commands/demo.ts")).demoCommand));

  withSource(program.command("plan"))
    .description("show the floor now and for the next 24 hours")
    .option("--at <time>", "pretend it is then (default: now, or a file's last row)")
    .addHelpText("after", examples("plan", 'plan --history traffic.csv --capacity 4 --at "2027-01-04 08:45"'))
    .action(lazily(async () => (await import("./commands/plan.ts")).planCommand));

  withSource(program.command("backtest"))
    .description("replay history: what Forewarm would have cost and saved")
    .option("--from <time>", "start the replay here (default: after a week of history)")
    .option("--floors <file>", "write each tick's floor as CSV, with a column for each target")
    .addOption(
      new Option("--hpa-kind <kind>", "what the HPA scales on").choices(["utilisation", "utilization", "queue"]),
    )
    .option("--hpa-target <share>", "its threshold, as a share of a replica's capacity (default: the object's, or 70%)")
    .option("--hpa-window <duration>", "its scale-down window (default: the object's, or 5m)")
    .addHelpText(
      "after",
      examples("backtest --target llama", "backtest --history traffic.csv --capacity 4 --price 2.5"),
    )
    .action(lazily(async () => (await import("./commands/backtest.ts")).backtestCommand));

  withConfig(program.command("run"))
    .description("set every target's floor for this tick")
    .addHelpText("after", examples("run", "run --target llama --json"))
    .action(lazily(async () => (await writing()).runCommand));

  program
    .command("worker")
    .option("--config <file>", `the config file (default: ${DEFAULT_CONFIG})`)
    .description("tick and report on BullMQ schedules, and serve /metrics; needs REDIS_URL")
    .option("--listen <address>", "where to serve metrics and probes", "0.0.0.0:9464")
    .addHelpText("after", examples("worker --listen 127.0.0.1:9464"))
    .action(lazily(async () => (await import("./commands/worker.ts")).workerCommand));

  withConfig(program.command("report"))
    .description("yesterday and the coming day, to Slack if it is set up; or cost and saving over a range of dates")
    .option("--from <date>", "report on recorded days, from this one")
    .option("--to <date>", "up to and including this day (default: today)")
    .option("--csv <file>", "with --from, also write a row for each target and day")
    .option("--details", "with several targets, also show each one in full")
    .option("--html <file>", "write a page with charts instead of posting")
    .option("--dry-run", "print Slack's payload instead of posting")
    .option("--force", "post even if today's report has been posted")
    .addHelpText(
      "after",
      examples("report", "report --html today.html", "report --from 2027-01-01 --to 2027-01-31 --csv january.csv"),
    )
    .action(lazily(async () => (await import("./commands/report.ts")).reportCommand));

  withConfig(program.command("why"))
    .description("explain a floor: what was decided, and from what, as recorded")
    .option("--at <time>", "the time to explain (default: now)")
    .addHelpText("after", examples("why", 'why --target llama --at "2027-01-04 03:00"'))
    .action(lazily(async () => (await import("./commands/why.ts")).whyCommand));

  withConfig(program.command("pin"))
    .description("hold the floor at N, or where it is, for a while")
    .argument("[N]", "the floor to hold")
    .requiredOption("--for <duration>", "how long, up to 30d")
    .option("--reason <text>", "why, for the record")
    .option("--force", "even if that removes replicas that the load needs")
    .addHelpText("after", examples("pin 8 --for 2h --target llama", "pin --for 30m"))
    .action(lazily(async () => (await writing()).pinCommand));

  withConfig(program.command("unpin"))
    .description("end a pin and set the usual floor")
    .addHelpText("after", examples("unpin --target llama"))
    .action(lazily(async () => (await writing()).unpinCommand));

  withConfig(program.command("restore"))
    .description("put every floor back to your own value")
    .addOption(
      new Option("--all", "find every object that Forewarm has changed, with no config").conflicts([
        "config",
        "target",
      ]),
    )
    .option("--namespace <name>", "with --all, look only here")
    .option("--force", "even if that removes replicas that the load needs")
    .addHelpText("after", examples("restore --target llama", "restore --all"))
    .action(lazily(async () => (await writing()).restoreCommand));

  program
    .command("init")
    .description("print a config drafted from the cluster and Prometheus")
    .option("--prometheus <url>", "Prometheus's base URL")
    .option("--config <file>", "take the prometheus settings from this config instead")
    .option("--namespace <name>", "look only here")
    .addHelpText("after", examples("init --prometheus http://localhost:9090 > forewarm.yaml"))
    .action(lazily(async () => (await import("./commands/init.ts")).initCommand));

  withConfig(program.command("doctor"))
    .description("check the set-up from Prometheus to the pods, and say how to fix problems")
    .addHelpText("after", examples("doctor", "doctor --target llama"))
    .action(lazily(async () => (await import("./commands/doctor.ts")).doctorCommand));

  program
    .command("validate")
    .description("check a config, or the forewarm/target annotations in manifests, with no server")
    .argument("[files...]", "configs or Kubernetes manifests")
    .option(
      "--config <file>",
      `the config to check, whose limits then apply to the manifests (default: ${DEFAULT_CONFIG}, if no file is named)`,
    )
    .option("--namespace <name>", "the namespace of manifests that do not name one")
    .addHelpText("after", examples("validate", "validate --config forewarm.yaml hpa.yaml"))
    .action(lazily(async () => (await import("./commands/validate.ts")).validateCommand));

  program
    .command("release", { hidden: true })
    .description("for the chart's hooks: stop the ticks, then restore the targets that the next config drops")
    .requiredOption("--ticker <name>", "the CronJob or Deployment that runs the ticks")
    .option("--config <file>", "the config in force")
    .option("--next <file>", "the config to come (default: none, so every target is dropped)")
    .action(lazily(async () => (await import("./commands/release.ts")).releaseCommand));

  return program;
}
