import { dependableRps, type Season, usualRps } from "../../models/past-days.ts";
import { Ewma } from "../../models/statistics.ts";

/** Less than this share of the usual demand is no traffic. */
const SILENT_SHARE = 0.02;

/** Notices that traffic has stopped: an outage where it was dependable, and a retired model if it stays away. */
export class OutageDetector {
  state: "none" | "outage" | "retired" = "none";
  private readonly stepsPerDay: number;
  private readonly meanRps: Ewma;
  /** Since traffic stopped: the highest usual demand, the usual demand in total, and the steps since it was missed. */
  private highestRps = 0;
  private missedRps = 0;
  private missedSteps = 0;

  constructor(stepsPerDay: number) {
    this.stepsPerDay = stepsPerDay;
    this.meanRps = new Ewma(7 * stepsPerDay);
  }

  observe(rps: number, season: Season): void {
    this.meanRps.add(rps);
    this.highestRps = Math.max(this.highestRps, usualRps(season));
    if (rps >= SILENT_SHARE * this.highestRps) {
      // The step in which traffic returns is still partly silent.
      this.state = this.state === "outage" && this.missedRps > 0 && rps < dependableRps(season) ? "outage" : "none";
      this.highestRps = this.missedRps = this.missedSteps = 0;
      return;
    }
    this.missedRps += usualRps(season);
    const missedDays = this.missedRps / (this.stepsPerDay * this.meanRps.value);
    // A night or a weekend that is always silent does not count towards the day.
    if (missedDays > SILENT_SHARE) this.missedSteps++;
    if (missedDays >= 1 && this.missedSteps > this.stepsPerDay) this.state = "retired";
    else this.state = rps < SILENT_SHARE * dependableRps(season) ? "outage" : "none";
  }
}
