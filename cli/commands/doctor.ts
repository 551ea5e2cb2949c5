import { doctor } from "../../jobs/doctor.ts";
import { createInspector } from "../../src/kubernetes/inspect.ts";
import { doctorText } from "../../src/report/doctor-text.ts";
import { kubernetes } from "../adapters.ts";
import { configured } from "../configured.ts";
import type { CommonOptions } from "../options.ts";
import { printResults } from "../output.ts";

export async function doctorCommand(options: CommonOptions): Promise<number> {
  const { config, services, targets } = configured(options);
  const inspector = async () => createInspector(await kubernetes(), config.storeNamespace);
  const results = await doctor({ ...services, inspector }, targets, Date.now());
  return printResults(results, options, { isDone: (result) => "findings" in result, text: doctorText });
}
