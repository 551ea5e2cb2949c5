import { hasCode } from "../src/errors.ts";
import { type LiveScaler, type Scaler, UNBOUNDED_SCALER } from "../src/floor/autoscaler.ts";
import type { Target } from "../src/target.ts";
import type { ReadingServices } from "../src/tick/services.ts";

/** Reads the object for a job that writes nothing, and so can do without it on a machine that has no cluster. */
export async function lookAt(
  { cluster }: ReadingServices,
  { object }: Target,
): Promise<{ scaler: Scaler; live?: LiveScaler }> {
  if (!cluster || !object) return { scaler: UNBOUNDED_SCALER };
  try {
    const live = await cluster.read(object);
    return { scaler: live, live };
  } catch (error) {
    if (!hasCode(error, "no-cluster")) throw error;
    const message = `${error.message} Until then the object's minimum is taken as 1, with no maximum.`;
    return { scaler: { ...UNBOUNDED_SCALER, notices: [{ code: "object-not-read", message }] } };
  }
}
