import { validate } from "../../jobs/validate.ts";
import { TARGET_ANNOTATION } from "../../src/config/annotation.ts";
import { parseConfig, readConfigFile } from "../../src/config/load.ts";
import { readManifests } from "../../src/config/manifests.ts";
import type { Config } from "../../src/config/resolve.ts";
import { UsageError } from "../../src/errors.ts";
import { counted } from "../../src/wording.ts";
import { requirePrometheus } from "../configured.ts";
import { EXIT } from "../exit-codes.ts";
import { DEFAULT_CONFIG } from "../options.ts";
import { print } from "../output.ts";

function validateConfig(source: string, file: string): Config {
  const config = parseConfig(source, file);
  requirePrometheus(config, config.targets, file);
  const discovery =
    config.discover.length > 0 ? `, and discovery in ${counted(config.discover.length, "namespace")}` : "";
  print(`${file} is valid: ${counted(config.targets.length, "target")}${discovery}.`);
  return config;
}

export async function validateCommand(
  named: string[],
  options: { config?: string; namespace?: string },
): Promise<number> {
  const files = [...(options.config ? [options.config] : []), ...named];
  const sources = (files.length > 0 ? files : [DEFAULT_CONFIG]).map((file) => {
    const source = readConfigFile(file);
    return { file, source, manifests: file === options.config ? [] : readManifests(source, file) };
  });
  const [config] = sources
    .filter(({ manifests }) => manifests.length === 0)
    .map(({ source, file }) => validateConfig(source, file));
  const mistakes = sources
    .filter(({ manifests }) => manifests.length > 0)
    .flatMap(({ manifests, file }) => {
      const { checked, mistakes: found } = validate(
        manifests.map((manifest) => ({ ...manifest, namespace: manifest.namespace ?? options.namespace })),
        config,
      );
      if (found.length === 0)
        print(
          checked > 0
            ? `${file} is valid: ${counted(checked, "annotated autoscaler")}.`
            : `${file} has no ${TARGET_ANNOTATION} annotation.`,
        );
      return found.map((mistake) => `${file}: ${mistake}`);
    });
  if (mistakes.length > 0) throw new UsageError(mistakes.join("\n"));
  return EXIT.done;
}
