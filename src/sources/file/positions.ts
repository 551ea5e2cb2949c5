// Typed arrays keep millions of rows small, where d3's sort and group would take several times the memory.

/** Positions in ascending order of their keys; equal keys keep their order. */
export function sortedPositions(keys: Float64Array | Uint32Array): Uint32Array {
  const positions = new Uint32Array(keys.length).map((_, at) => at);
  const isSorted = keys.every((key, at) => at === 0 || key >= keys[at - 1]!);
  return isSorted ? positions : positions.sort((first, second) => keys[first]! - keys[second]!);
}

export function splitByKey(keys: Uint32Array): [key: number, positions: Uint32Array][] {
  const sorted = sortedPositions(keys);
  const starts: number[] = [];
  sorted.forEach((at, rank) => keys[at] !== keys[sorted[rank - 1] ?? -1] && starts.push(rank));
  return starts.map((start, index) => [keys[sorted[start]!]!, sorted.subarray(start, starts[index + 1])]);
}

export function pick<List extends Float64Array | Uint32Array>(values: List, positions: Uint32Array): List {
  return values.subarray(0, positions.length).map((_, rank) => values[positions[rank]!]!) as List;
}
