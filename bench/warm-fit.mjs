// Prints the seconds that a fresh fit and a 24-hour forecast take on a history file, in a warm process.
import { createForecaster } from "../dist/src/forecast/forecaster.js";
import { readHistoryFile } from "../dist/src/sources/file/file.js";
import { defaultConfig, leadMs, withProfile } from "../dist/src/target.js";

const { series } = readHistoryFile(process.argv[2], { timezone: "UTC" });
const target = withProfile(defaultConfig("bench"));
const settings = { ...target, leadMs: leadMs(target) };
const seconds = [1, 2, 3, 4, 5].map(() => {
  const startedMs = performance.now();
  createForecaster(series, settings).ahead(series.startMs + series.rates.length * series.stepMs, 86_400_000);
  return (performance.now() - startedMs) / 1000;
});
console.log(Math.min(...seconds));
