import { z } from "zod";
import { ONE_OR_MORE } from "./fields.ts";
import { configSchema } from "./schema.ts";

/** For editors and the chart. It checks names and shapes; the spelling of values is left to the program. */
export function configJsonSchema(): object {
  return z.toJSONSchema(configSchema, {
    io: "input",
    target: "draft-7",
    override({ jsonSchema }) {
      if (jsonSchema.title !== ONE_OR_MORE || !jsonSchema.items) return;
      const { items, maxItems } = jsonSchema;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      Object.assign(jsonSchema, { anyOf: [items, { type: "array", items, maxItems }] });
    },
  });
}
