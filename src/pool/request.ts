/** What one member asks of its pool at one tick. Counts are in replicas. */
export interface Request {
  gpusPerReplica: number;
  priority: number;
  /** The floor that people's values give: the resting floor, schedules, events or a pin. */
  base: number;
  /** The highest floor that its caps allow. */
  limit: number;
  /** Replicas that hold GPUs now, ready or not, without those of `surge`. */
  held: number;
  /** Replicas that keep their GPUs whatever the floor is, such as those that an HPA holds above it. */
  fixed: number;
  /** Replicas that its autoscaler asks for above the floor, including those that wait for GPUs. */
  asked: number;
  /** The extra replicas of a rolling update, which run or wait for GPUs. Spare replicas make room for them. */
  surge: number;
  /** Replicas that it holds, or that its present floor has already asked for. */
  committed: number;
  /** Replicas that are shutting down, and still hold GPUs. */
  draining: number;
  /** What the present load needs, what the expected demand needs, and the forecast floor with its safety margin. */
  load: number;
  expected: number;
  wanted: number;
  /** Its samples have stopped. Its HPA probably has no metrics either, and then gives no replica back. */
  isBlind: boolean;
  /** A running replica is worth this many times a new one, which would first have to start. */
  keepFactor: number;
  /** The highest demand that is plausible soon, in replicas. Zero if no traffic is expected. */
  plausiblePeak: number;
  /** The expected demand, in replicas, that is late with this many replicas. */
  lateWith: (replicas: number) => number;
}
