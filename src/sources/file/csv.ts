import { bisect, extent } from "d3-array";
import { alignDown, MINUTE_MS } from "../../time.ts";
import { type Column, type FileHints, OR_A_LOG, type Parsed, quote, refuse } from "./contract.ts";
import { pick, sortedPositions, splitByKey } from "./positions.ts";
import { numberColumn } from "./numbers.ts";
import { findTable, type Table } from "./table.ts";
import { timeColumn } from "./timestamps.ts";

const [MAX_VALUES, MAX_SERIES] = [4e6, 50_000];
const TOO_LARGE = `it has over 4 million values or 50,000 series. Export fewer series. ${OR_A_LOG}`;
const NOT_A_TIME = "is not a time. Write times like 2027-01-04T09:05:00Z, or as epoch seconds.";

/** One pass over the rows, which keeps only numbers. Rows with no time may follow the table, as totals do. */
function readRows({ csv, header, firstLine, width, time, clock, labels, values }: Table, hints: FileHints) {
  const times = timeColumn(csv.lineCount);
  const numbers = values.map(() => numberColumn(csv.delimiter, hints.decimal));
  const [labelIds, labelOf] = [new Map<string, number>(), new Uint32Array(csv.lineCount)];
  let [row, valueCount, footer] = [0, 0, ""];
  csv.forEachRow((cells, line) => {
    const text = clock < 0 ? (cells[time] ?? "") : `${cells[time]} ${cells[clock]}`;
    if (cells[0]!.startsWith("#")) return;
    if (!times.add(text, row, line)) {
      if (/^\d/.test(text)) refuse(`${quote(text, line)} ${NOT_A_TIME}`);
      // Exports that were joined end to end repeat their header.
      if (cells.join() !== header.join()) footer ||= quote(text, line);
      return;
    }
    if (footer) refuse(`${footer} ${NOT_A_TIME}`);
    if (cells.length > width && cells.slice(width).some(Boolean))
      refuse(`line ${line} has more cells than the header. Quote any value that holds a "${csv.delimiter}".`);
    values.forEach((index, column) => cells[index] && ++valueCount && numbers[column]!.add(cells[index], row, line));
    const label = labels.map((index) => cells[index]).join(" ");
    labelOf[row++] = labelIds.get(label) ?? labelIds.set(label, labelIds.size).size - 1;
    if (valueCount > MAX_VALUES || labelIds.size * (values.length || 1) > MAX_SERIES) refuse(TOO_LARGE);
  }, firstLine);
  const timezone = /(\b|_)(utc|gmt)[)\]]?$/i.test(header[time] ?? "") ? "UTC" : hints.timezone;
  const timesMs = times.finish(row, { ...hints, timezone }, hints.values === "request-log" ? undefined : labelOf);
  return { timesMs, numbers: numbers.map((column) => column.finish()), labels: [...labelIds.keys()], labelOf };
}

/** Series such as pods share times or alternate row by row. A label such as the weekday stays for many rows. */
function labelsAreSeries({ timesMs, labels, labelOf }: ReturnType<typeof readRows>): boolean {
  if (labels.length < 2) return false;
  const rows = sortedPositions(timesMs);
  let briefOverLong = 0;
  const sharesTime = rows.some((row, rank) => {
    if (rank === 0 || labelOf[row] === labelOf[rows[rank - 1]!]) return false;
    briefOverLong += labelOf[row] === labelOf[rows[rank + 1]!] ? -1 : 1;
    return timesMs[row] === timesMs[rows[rank - 1]!];
  });
  return sharesTime || (briefOverLong >= 0 && labels.length <= timesMs.length / 2);
}

/** Each model's requests in each minute. The first and last minutes are left out unless the log nearly covers them. */
function countRequests({ timesMs, labels, labelOf }: ReturnType<typeof readRows>): Column[] {
  if (timesMs.every((timeMs) => (timeMs - timesMs[0]!) % (5 * MINUTE_MS) === 0))
    refuse("its times are whole steps apart, so its rows are not single requests. For counts, use --values per-step.");
  const [firstMs = 0, lastMs = 0] = extent(timesMs);
  const endsMs = timesMs.map((timeMs) => alignDown(timeMs, MINUTE_MS) + MINUTE_MS);
  return splitByKey(labelOf.subarray(0, timesMs.length)).map(([label, rows]) => {
    const own = pick(endsMs, rows).sort();
    const covered = own.subarray(bisect(own, firstMs + 0.9 * MINUTE_MS), bisect(own, lastMs + 0.1 * MINUTE_MS));
    return { name: labels[label]!, unit: "", timesMs: covered, values: covered.map(() => 1) };
  });
}

/** Every series in a table. `targets` are names of columns that hold values, whatever those names suggest. */
export function readCsv(text: string, hints: FileHints, targets: string[]): Parsed {
  const table = findTable(text, hints.values === "request-log", targets);
  const read = readRows(table, hints);
  if (hints.values === "request-log") return { columns: countRequests(read), timesMs: Float64Array.of(0, MINUTE_MS) };
  const { timesMs, labels, labelOf } = read;
  const isSplit = labelsAreSeries(read);
  const columns = read.numbers.flatMap(({ rows, values, unit, error }, column) => {
    const [index, title = ""] = [table.values[column]!, table.header[table.values[column]!]];
    const isUnique = title && table.header.indexOf(title) === table.header.lastIndexOf(title);
    if (!isUnique && targets.includes(title)) refuse(`two columns are named ${title}. Remove or rename one.`);
    const name = isUnique ? title : `${title} column ${index + 1}`;
    const toColumn = (label: string, own: Uint32Array, ownValues: Float64Array): Column => ({
      name: `${label} ${name}`.trim(),
      unit: `${label || labels[0]} ${targets.includes(name) ? "" : name} ${unit}`,
      timesMs: own.length === timesMs.length ? timesMs : pick(timesMs, own),
      values: ownValues,
      error,
    });
    if (!isSplit) return rows.length > 0 || targets.includes(name) ? [toColumn("", rows, values)] : [];
    const groups = splitByKey(pick(labelOf, rows));
    return groups.map(([label, positions]) => toColumn(labels[label]!, pick(rows, positions), pick(values, positions)));
  });
  return { columns, timesMs: isSplit ? undefined : timesMs };
}
