import { doctor } from "../../jobs/doctor.ts";
import { createInspector } from "../../src/kubernetes/inspect.ts";
import { doctorText } from "../../src/report/doctor-text.ts";
import { findUnmanaged } from "../../src/tick/candidates.ts";
import { kubernetes } from "../adapters.ts";
import { loadFleet } from "../configured.ts";
import type { CommonOptions } from "../options.ts";
import { printResults } from "../output.ts";

export async function doctorCommand(options: CommonOptions): Promise<number> {
  const { config, services, targets, fleet } = await loadFleet(options, "strict");
  const inspector = async () => createInspector(await kubernetes(), config.storeNamespace);
  const results = await doctor({ ...services, inspector }, targets, Date.now(), fleet);
  const namespaces = new Set(
    [...config.discover, ...fleet.flatMap(({ object }) => object ?? [])].map(({ namespace }) => namespace),
  );
  const others = options.target ? [] : await findUnmanaged(services, fleet, [...namespaces], Date.now());
  return printResults([...results, ...others], options, { isDone: (result) => "findings" in result, text: doctorText });
}
