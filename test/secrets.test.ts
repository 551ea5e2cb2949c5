import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { messageOf, noticeOf, TargetError } from "../src/errors.ts";
import { writeTextFile } from "../src/files/text-file.ts";
import { redact, redactOutput, registerHeaders, registerSecret, registerUrl } from "../src/secrets.ts";
import { scratchFile } from "./support/cli.ts";

const json = (text: string) => JSON.stringify(text).slice(1, -1);
const base64 = (text: string) => Buffer.from(text).toString("base64").replace(/=+$/, "");
const ENCODINGS = [
  String,
  json,
  (text) => json(json(text)),
  (text) => json(text).replaceAll(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
  encodeURIComponent,
  (text) => new URLSearchParams({ a: text }).toString().slice(2),
  (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&#34;"),
  base64,
  (text) => encodeURIComponent(base64(text)),
];

it("removes any secret in any usual encoding", () => {
  const middle = fc.string({
    unit: fc.constantFrom(...Array.from('ab7 %&<>"\\/+=.*$(é😀')),
    minLength: 4,
    maxLength: 12,
  });
  let run = 0;
  const property = fc.property(middle, (text) => {
    const secret = `k${run++}x${text}z9`;
    registerSecret(secret);
    for (const encode of ENCODINGS) expect(redact(`got ${encode(secret)}!`)).toBe("got [redacted]!");
  });
  fc.assert(property, { seed: 11, numRuns: 60 });
});

it("knows the credentials in URLs and headers, and leaves names alone", () => {
  registerUrl(new URL("https://pusher:p%40ss-word1@gateway/?key=0123456789abcdef&region=eu"));
  registerHeaders({ Authorization: `Basic ${base64("reader:open sesame")}`, "X-Scope-OrgID": "team-a" });
  expect(redact(`pusher p@ss-word1 ${base64("pusher:p@ss-word1")} 0123456789abcdef eu open sesame team-a`)).toBe(
    "pusher [redacted] [redacted] [redacted] eu [redacted] team-a",
  );
});

it("knows a short secret in a URL by its parameter's name", () => {
  registerUrl(new URL("https://prometheus/?access_token=sh0rt-one&zone=west"));
  expect(redact("access_token=sh0rt-one&zone=west")).toBe("access_token=[redacted]&zone=west");
});

it("removes secrets from errors, notices and written files", () => {
  registerSecret("tok3n-of-the-day");
  const [echo, file] = ["bad tok3n-of-the-day", scratchFile("page.html", "")];
  writeTextFile(file, echo);
  expect([
    new TargetError("query-rejected", echo).message,
    messageOf(new Error(echo)),
    noticeOf(echo).message.split(".")[0],
    readFileSync(file, "utf8"),
  ]).toEqual(Array(4).fill("bad [redacted]"));
});

it("removes a weak password from errors, without breaking documents that happen to contain it", () => {
  for (const weak of ["llama", "1234"]) registerSecret(weak);
  expect(redact("wrong password 1234")).toBe("wrong password [redacted]");
  expect(redactOutput('{"name":"llama","rate":1234}')).toBe('{"name":"llama","rate":1234}');
});
