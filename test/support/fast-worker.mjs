// The built worker with ticks and the report due every few seconds, which no config allows.
import { work } from "../../dist/cli/commands/worker.js";
import { configured } from "../../dist/cli/configured.js";

const [config, listen, seconds] = process.argv.slice(2);
const setup = configured({ config });
const targets = setup.targets.map((target) => ({ ...target, intervalMs: seconds * 1000 }));
await work({ ...setup, targets }, listen, `*/${seconds} * * * * *`);
