/** "a, b, c, d and 2 more" */
export function nameList(names: readonly string[], shown = 4): string {
  const listed = names.slice(0, shown).join(", ");
  return names.length > shown ? `${listed} and ${names.length - shown} more` : listed;
}
