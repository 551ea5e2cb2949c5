import type { Calendar } from "./contract.ts";

/** On the square-root scale: 4% of the demand. */
const SILENT_SHARE = 0.2;
const OUTAGE_HOURS = 36;

/** Notices that dependable traffic has stopped: an outage at first, a retired model if it stays away. */
export class Silence {
  state: "none" | "outage" | "retired" = "none";
  private readonly outageSteps: number;
  private firstStep = 0;
  private threshold = 0;

  constructor(calendar: Calendar) {
    this.outageSteps = OUTAGE_HOURS * calendar.stepsPerHour;
  }

  observe(step: number, value: number, dependable: number): void {
    if (Number.isNaN(value)) return;
    if (this.state === "none") {
      this.firstStep = step;
      this.threshold = 0;
    }
    this.threshold = Math.max(this.threshold, SILENT_SHARE * dependable || 0);
    if (value >= this.threshold) this.state = "none";
    else this.state = step - this.firstStep < this.outageSteps ? "outage" : "retired";
  }
}
