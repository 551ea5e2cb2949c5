import { z } from "zod";
import { TARGET_ANNOTATION } from "./annotation.ts";
import { parseYaml } from "./yaml.ts";

/** What `validate` needs of a Kubernetes object. */
export interface Manifest {
  kind: string;
  name: string;
  namespace?: string | undefined;
  annotation: unknown;
}

const MAX_ALIASES = 20_000;
const list = z.object({ items: z.array(z.unknown()) });
const manifest = z.object({
  kind: z.string(),
  metadata: z.object({
    name: z.coerce.string(),
    namespace: z.string().optional(),
    annotations: z.record(z.string(), z.unknown()).nullish(),
  }),
});

/** The Kubernetes objects in a file of one or more YAML documents. A file with none is probably a config. */
export function readManifests(source: string, file: string): Manifest[] {
  let linesBefore = 0;
  const documents = source.split(/^(?=---(?:\s|$))/m).map((text) => {
    // Empty lines keep each document's line numbers true to the file.
    const { data } = parseYaml("\n".repeat(linesBefore) + text, file, MAX_ALIASES);
    linesBefore += text.split("\n").length - 1;
    return data;
  });
  return documents
    .flatMap((data) => list.safeParse(data).data?.items ?? [data])
    .flatMap((data) => manifest.safeParse(data).data ?? [])
    .map(({ kind, metadata: { annotations, ...names } }) => ({
      kind,
      ...names,
      annotation: annotations?.[TARGET_ANNOTATION],
    }));
}
