import leven from "leven";

/** The candidate that a typo most likely meant, if any is close. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  const distance = (candidate: string): number => {
    const known = candidate.toLowerCase();
    const isPart = Math.min(typed.length, known.length) > 2 && (known.includes(typed) || typed.includes(known));
    return Math.min(leven(typed, known), isPart ? 2 : Infinity);
  };
  const [best] = candidates.toSorted((first, second) => distance(first) - distance(second));
  return best !== undefined && distance(best) <= Math.max(2, word.length / 3) ? best : undefined;
}
