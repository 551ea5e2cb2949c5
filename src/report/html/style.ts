export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --card: #f5f6f8; --text: #1b2129; --muted: #5b6572; --line: #d9dde3;
  --demand: #1b2129; --forecast: #2a6fdb; --floor: #0f8a6a; --warming: #e39a1b; --schedule: #8a5cd6; --short: #d63a3a; --replicas: #c2410c;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --card: #1c222b; --text: #e6e9ee; --muted: #9aa5b3; --line: #323b47;
    --demand: #e6e9ee; --forecast: #6ea8ff; --floor: #3ecfa5; --warming: #f0b13f; --schedule: #b392f0; --short: #ff7070; --replicas: #fb923c;
  }
}
body { margin: 0; background: var(--page); color: var(--text); font: 16px/1.5 system-ui, sans-serif; }
main { max-width: 900px; margin: 0 auto; padding: 28px 16px 56px; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.25; margin: 4px 0 10px; }
h2 { display: inline; margin-right: 6px; font-size: 1.2rem; }
h3 { font-size: 1rem; margin: 26px 0 6px; }
ul { margin: 6px 0; padding-left: 20px; }
.kicker, .note { color: var(--muted); font-size: 0.875rem; margin: 6px 0; }
.action { background: var(--card); border-left: 4px solid var(--warming); padding: 8px 12px; margin: 8px 0; }
.target { border-top: 1px solid var(--line); margin-top: 12px; padding-top: 12px; }
.target[open] { padding-bottom: 20px; }
summary { cursor: pointer; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 10px; margin: 14px 0; }
.tile { background: var(--card); border-radius: 8px; padding: 10px 14px; }
.tile b { display: block; font-size: 1.5rem; }
pre { background: var(--card); border-radius: 8px; padding: 10px 14px; overflow-x: auto; font-size: 0.85rem; }
.scroll { overflow-x: auto; margin: 12px 0; }
table { border-collapse: collapse; width: 100%; font-size: 0.9rem; font-variant-numeric: tabular-nums; }
th, td { text-align: right; padding: 5px 8px; border-bottom: 1px solid var(--line); white-space: nowrap; }
th { color: var(--muted); font-weight: 500; white-space: normal; overflow-wrap: normal; vertical-align: bottom; }
th:first-child, td:first-child { text-align: left; }
.words-2 :is(th, td):nth-child(2), .words-3 :is(th, td):nth-child(-n + 3) { text-align: left; }
.total { font-weight: 700; }
.ours { font-weight: 700; color: var(--floor); }
.legend { margin-bottom: 12px; display: flex; flex-wrap: wrap; gap: 2px 16px; color: var(--muted); font-size: 0.85rem; }
.legend i { display: inline-block; width: 14px; height: 10px; margin-right: 6px; border-radius: 2px; }
svg { display: block; width: 100%; height: auto; overflow: visible; font: 12px system-ui, sans-serif; }
.hover rect:hover { fill: var(--muted); fill-opacity: 0.2; }
.narrow { display: none; }
@media (max-width: 620px) {
  .wide { display: none; } .narrow { display: block; } h1 { font-size: 1.35rem; }
  .tile b { font-size: 1.2rem; } table { font-size: 0.78rem; } th, td { padding: 4px; } td:first-child { white-space: normal; overflow-wrap: normal; min-width: 6.5em; }
}
`;
