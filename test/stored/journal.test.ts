import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { readJournal } from "../../src/store/journal-read.ts";
import { memoryStore } from "../support/journal.ts";
import { targetOf } from "../support/target.ts";
import first from "./journal-1.json";

it("a journal of version 1 opens whole", async () => {
  const store = memoryStore();
  for (const [part, files] of Object.entries(first)) {
    const binary = Object.entries(files).map(([name, content]) => [name, gzipSync(JSON.stringify(content))]);
    store.entries.set(`forewarm.${part}.hpa.inference.llama`, {
      text: { version: "1" },
      binary: Object.fromEntries(binary),
    });
  }
  const range = { fromMs: Date.parse("2027-01-04"), toMs: Date.parse("2027-01-06") };
  const { earlier, days, entries, notices } = await readJournal(
    { store, object: targetOf().object },
    { withTotals: true, range },
  );

  const recent = first.recent["journal.json.gz"];
  expect({ earlier, days, notices }).toEqual({
    earlier: recent.earlier,
    days: { ...first.totals["journal.json.gz"].days, ...recent.days },
    notices: [],
  });
  const rowOf = (columns, index: number, time: string) => ({
    ...Object.fromEntries(Object.entries(columns).map(([field, values]) => [field, values[index] ?? undefined])),
    seconds: undefined,
    timeMs: Date.parse(time),
  });
  expect(entries).toEqual([
    rowOf(first.ticks["2027-01-04.json.gz"], 0, "2027-01-04T08:40:00Z"),
    rowOf(first.ticks["2027-01-04.json.gz"], 1, "2027-01-04T08:45:02Z"),
    rowOf(recent.entries, 0, "2027-01-05T01:05:00Z"),
  ]);
});
