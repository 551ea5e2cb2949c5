// Secrets are registered where they are read, and replaced in whatever text leaves the process.

import { unescape } from "node:querystring";

const MASK = "[redacted]";
/** Headers that name a tenant or a format. Their values often appear in honest output. */
const PUBLIC_HEADER = /^(accept.*|user-agent|host|x-scope-orgid|.*tenant(-?id)?)$/i;

const secrets = new Map<string, { pattern: RegExp; isDistinctive: boolean }>();

/** Matches a character as itself, or as JSON, a URL or HTML would escape it. */
function anyEscapeOf(character: string): string {
  if (/[a-z\d]/i.test(character)) return character;
  const units = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  const literal = units.map((unit) => `\\u${unit}`).join("");
  const json = units.map((unit) => `\\\\{1,4}u${unit}`).join("");
  const url = Buffer.from(character).toString("hex").replaceAll(/../g, "%(?:25)?$&");
  return `(?:${character === " " ? "\\+|" : ""}${json}|${url}|&#?\\w{2,7};|\\\\{0,3}${literal})`;
}

/** Registers a token or password, as it is and in base64. */
export function registerSecret(secret: string | undefined): void {
  if (!secret || secrets.has(secret)) return;
  const bytes = Buffer.from(secret);
  for (const text of [secret, bytes.toString("base64").replace(/=+$/, ""), bytes.toString("base64url")]) {
    const isDistinctive = text.length >= 16 || (text.length >= 8 && /\d/.test(text) && /[a-z]/i.test(text));
    const source = Array.from(text, anyEscapeOf).join("");
    // A short secret is not looked for inside longer words.
    const pattern = new RegExp(text.length < 6 ? `(?<![a-z\\d])${source}(?![a-z\\d])` : source, "gi");
    secrets.set(text, { pattern, isDistinctive });
  }
}

/** Registers a password, and the pair that basic authentication sends. */
function registerBasicAuth(username: string, password: string): void {
  registerSecret(password || username);
  if (username || password) registerSecret(`${username}:${password}`);
}

/** Registers the values of request headers. In "Bearer TOKEN" or "a=1; b=2", each credential also counts alone. */
export function registerHeaders(headers: Record<string, string>): void {
  for (const [name, value] of Object.entries(headers)) {
    if (PUBLIC_HEADER.test(name)) continue;
    const [, scheme = "", credentials = value] = /^([a-z-]+) +(\S+)$/i.exec(value) ?? [];
    registerSecret(credentials);
    if (/^cookie$/i.test(name)) for (const [, cookie] of value.matchAll(/=([^;]{8,})/g)) registerSecret(cookie);
    const pair = /^basic$/i.test(scheme) && /^([^:]*):(.*)$/.exec(Buffer.from(credentials, "base64").toString());
    if (pair) registerBasicAuth(pair[1]!, pair[2]!);
  }
}

/** Registers a URL's credentials and the query values that are long or are named like a secret. */
export function registerUrl({ username, password, searchParams }: URL): void {
  registerBasicAuth(unescape(username), unescape(password));
  for (const [name, value] of searchParams)
    if (value.length >= 16 || /token|key|secret|pass|auth|sig/i.test(name)) registerSecret(value);
}

function replace(text: string, isWanted: (secret: { isDistinctive: boolean }) => boolean): string {
  // Longer secrets come first, since one may contain another.
  const wanted = [...secrets].filter(([, secret]) => isWanted(secret)).toSorted(([a], [b]) => b.length - a.length);
  return wanted.reduce((result, [, { pattern }]) => result.replace(pattern, MASK), text);
}

/** For error messages and text from other servers. Call it before shortening the text, which could cut a secret. */
export function redact(text: string): string {
  return replace(text, () => true);
}

/** For whole documents. A password such as "llama" or "1234" is skipped, since masking it would break names and JSON. */
export function redactOutput(text: string): string {
  return replace(text, ({ isDistinctive }) => isDistinctive);
}
