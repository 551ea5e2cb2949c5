import { KINDS } from "../src/autoscalers/kinds.ts";
import { checkAnnotation, TARGET_ANNOTATION } from "../src/config/annotation.ts";
import type { Manifest } from "../src/config/manifests.ts";
import type { Config } from "../src/config/resolve.ts";
import { messageOf } from "../src/errors.ts";

export interface Validation {
  /** How many objects have the annotation. */
  checked: number;
  mistakes: string[];
}

function mistakesIn({ kind, namespace, name, annotation }: Manifest, config: Config | undefined): string[] {
  if (!KINDS.some((known) => known.name === kind)) {
    return [
      `${TARGET_ANNOTATION} has no effect on a ${kind}. Put it on its autoscaler: ${KINDS.map((known) => known.name).join(", ")}.`,
    ];
  }
  if (typeof annotation !== "string")
    return [`${TARGET_ANNOTATION} must be a string. Write "" for no settings, or | before the lines of YAML.`];
  const entry = config?.discover.find((each) => each.namespace === namespace);
  if (config && !namespace)
    return ["it has no namespace, so the config's limits cannot be checked. Add --namespace NAME."];
  if (config && !entry)
    return [`the config does not discover targets in ${namespace}. Add that namespace to discover.`];
  try {
    checkAnnotation(annotation, { kind, namespace: namespace ?? "default", name }, entry, config?.inherited ?? {});
    return [];
  } catch (error) {
    return messageOf(error).split("\n");
  }
}

/** Checks the annotations of manifests, and with a config also its namespaces' limits. No server is contacted. */
export function validate(manifests: readonly Manifest[], config: Config | undefined): Validation {
  const annotated = manifests.filter(({ annotation }) => annotation !== undefined);
  const mistakes = annotated.flatMap((manifest) =>
    mistakesIn(manifest, config).map((mistake) => `${manifest.kind} ${manifest.name}: ${mistake}`),
  );
  return { checked: annotated.length, mistakes };
}
