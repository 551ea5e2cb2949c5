import { parseHTML } from "linkedom";
import type { ReportTable } from "../figures.ts";
import { STYLE } from "./style.ts";

export const { document } = parseHTML("<!doctype html><html></html>");

/** Later targets get their figures but no charts, which keeps the file small enough to send by email. */
export const TARGETS_DRAWN = 25;

export type Child = Node | string | undefined | false;

/** Text goes in as text nodes, never as markup. `tag` may carry classes, as in "p.note". */
export function element(tag: string, ...children: (Child | Child[])[]): HTMLElement {
  const [name = "", ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length > 0) node.className = classes.join(" ");
  node.append(...children.flat().filter((child) => child !== undefined && child !== false));
  return node;
}

export function bullets(lines: string[]): HTMLElement {
  return element(
    "ul",
    lines.map((line) => element("li", line)),
  );
}

/** The first `wordColumns` columns, up to three, are aligned to the left. */
export function table(
  head: string[],
  rows: Child[][],
  isMarked: (row: Child[]) => boolean = () => false,
  wordColumns = 1,
): HTMLElement {
  const cells = (tag: string, row: Child[]): HTMLElement[] => row.map((cell) => element(tag, cell));
  const body = rows.map((row) => element(isMarked(row) ? "tr.ours" : "tr", cells("td", row)));
  return element(
    `div.scroll.words-${wordColumns}`,
    element("table", element("thead", element("tr", cells("th", head))), element("tbody", body)),
  );
}

export function reportTable({ head, rows, totals, firstNumber }: ReportTable): HTMLElement {
  const drawn = table(head, [...rows, ...totals], undefined, firstNumber);
  for (const row of [...drawn.querySelectorAll("tbody tr")].slice(rows.length)) row.className = "total";
  return drawn;
}

/** Something that a person should act on. */
export function action(names: string, message: string): HTMLElement {
  return element("p.action", element("b", `${names}: `), message);
}

export function targetSection(
  [name, summary]: [string, string?],
  isOpen: boolean,
  ...children: (Child | Child[])[]
): HTMLElement {
  const section = element(
    "details.target",
    element("summary", element("h2", name), summary && element("span.note", ` ${summary}`)),
    ...children,
  );
  section.toggleAttribute("open", isOpen);
  return section;
}

/** One file that needs no network and runs no script. */
export function page(...children: (Child | Child[])[]): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>Forewarm</title>
<style>${STYLE}</style>
${element("main", ...children).outerHTML}
</html>
`;
}
