import { messageOf, TargetError, UsageError } from "../errors.ts";
import { readTextFile } from "../files/text-file.ts";
import { describeLabels, readMatrix } from "../prometheus/reply.ts";
import { SECOND_MS } from "../time.ts";
import { type Column, type CsvHints, readCsv } from "./csv.ts";
import { inOrder, type Sample, toSeries } from "./grid.ts";
import { badSamples, type History, isRate } from "./source.ts";

/** What the user may have to say where a file can be read in two ways. */
export interface FileHints extends CsvHints {
  column?: string | undefined;
  sum?: boolean | undefined;
  values?: "rate" | "counter" | undefined;
}

const MAX_FILE_MEGABYTES = 64;

function readJson(text: string): Column[] {
  let reply: unknown;
  try {
    reply = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`it is not valid JSON (${messageOf(error)}). Save the whole query_range reply again.`);
  }
  return readMatrix(reply).map(({ labels, samples }) => ({ name: describeLabels(labels), samples: () => samples }));
}

function chooseColumns(columns: Column[], { column, sum }: FileHints): Column[] {
  if (columns.length === 0) throw new UsageError("it holds no series of numbers. Check the query that made it.");
  const wanted = column?.toLowerCase() ?? "";
  const exact = columns.filter(({ name }) => name.toLowerCase() === wanted);
  const chosen = exact.length > 0 ? exact : columns.filter(({ name }) => name.toLowerCase().includes(wanted));
  if (chosen.length === 1 || (sum && chosen.length > 0)) return chosen;
  const names = columns.slice(0, 10).map(({ name }) => name);
  const problem = chosen.length === 0 ? `no series matches "${column}"` : `it holds ${chosen.length} series`;
  throw new UsageError(
    `${problem}. Pick one with --column NAME, or add them up with --sum. It has: ${names.join("; ")}`,
  );
}

/** A counter falls only when its pod restarts, and a rate falls about as often as it rises. */
function looksLikeCounter(samples: Sample[]): boolean {
  const changes = samples.slice(1).map(([, value], index) => Math.sign(value - samples[index]![1]));
  const rises = changes.filter((change) => change > 0).length;
  return rises >= 20 && changes.filter((change) => change < 0).length <= rises / 20;
}

/** A fall may be a restart or, in a sum, a pod that left. Its rate comes out negative, and so counts as unknown. */
function counterRates(samples: Sample[]): Sample[] {
  return samples.slice(1).map(([timeMs, value], index) => {
    const [previousMs, previous] = samples[index]!;
    return [timeMs, ((value - previous) * SECOND_MS) / (timeMs - previousMs)];
  });
}

function ratesOf(name: string, samples: Sample[], { values }: FileHints): Sample[] {
  if (values === undefined && looksLikeCounter(samples)) {
    const advice = "Add --values counter to turn it into rates, or --values rate if it is one.";
    throw new UsageError(`${name} almost only rises, like a raw counter. ${advice}`);
  }
  return values === "counter" ? counterRates(samples) : samples;
}

export function parseHistory(text: string, hints: FileHints): History {
  const columns = chooseColumns(/^\s*[[{]/.test(text) ? readJson(text) : readCsv(text, hints), hints);
  let impossible = 0;
  const rates = columns.map((column) => {
    const samples = column.samples();
    impossible += samples.filter(([, value]) => value < 0 || value === Infinity).length;
    const usable = inOrder(samples.filter(([, value]) => value >= 0 && value < Infinity));
    return ratesOf(column.name, usable, hints).filter(([, value]) => isRate(value));
  });
  return { series: toSeries(rates), notices: badSamples(impossible) };
}

/** Reads a CSV file or a saved `query_range` reply. */
export function readHistoryFile(file: string, hints: FileHints): History {
  const text = readTextFile(file, {
    what: "history file",
    maxMegabytes: MAX_FILE_MEGABYTES,
    advice: "Check --history.",
  });
  try {
    return parseHistory(text, hints);
  } catch (error) {
    if (error instanceof UsageError || error instanceof TargetError) throw new UsageError(`${file}: ${error.message}`);
    throw error;
  }
}
