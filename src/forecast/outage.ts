import type { Calendar } from "../../models/contract.ts";
import { Ewma } from "../../models/statistics.ts";

/** On the square-root scale: 2% of the demand. */
const SILENT_SHARE = 0.14;
const RETIRED_HOURS = 36;
/** A day off before a silent weekend is no retirement: past the first hours, this many days' worth must be missing too. */
const FIRST_HOURS = 20;
const RETIRED_MISSED_DAYS = 0.5;

/** Notices that traffic has stopped: an outage where it was dependable, a retired model if it stays away. */
export class OutageDetector {
  state: "none" | "outage" | "retired" = "none";
  private readonly calendar: Calendar;
  private readonly level: Ewma;
  /** Since traffic first went missing: when that was, how much is missing, and the highest value expected. */
  private firstStep = 0;
  private missed = 0;
  private highest = 0;

  constructor(calendar: Calendar) {
    this.calendar = calendar;
    this.level = new Ewma(7 * calendar.slotsPerDay);
  }

  observe(step: number, rps: number, usualRps: number, dependableRps: number): void {
    const [value, usual, dependable] = [Math.sqrt(rps), Math.sqrt(usualRps), Math.sqrt(dependableRps)];
    if (Number.isNaN(value)) return;
    this.level.add(value);
    this.highest = Math.max(this.highest, usual);
    if (value >= SILENT_SHARE * this.highest) {
      this.state = "none";
      this.firstStep = step + 1;
      this.missed = this.highest = 0;
      return;
    }
    const { stepsPerHour, slotsPerDay } = this.calendar;
    if (step - this.firstStep >= FIRST_HOURS * stepsPerHour) this.missed += usual;
    const lasting = step - this.firstStep >= RETIRED_HOURS * stepsPerHour;
    if (lasting && this.missed >= RETIRED_MISSED_DAYS * slotsPerDay * this.level.value) this.state = "retired";
    else this.state = value < SILENT_SHARE * dependable ? "outage" : "none";
  }
}
