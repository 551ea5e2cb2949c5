interface Progress {
  update: (name: string, share: number) => void;
  stop: () => void;
}

const STEPS = 100;
const QUIET_MS = 500;

/** A progress bar on stderr. It appears only in a terminal, and only after half a second. */
export async function progressBar(): Promise<Progress> {
  if (!process.stderr.isTTY) return { update() {}, stop() {} };
  const { SingleBar } = await import("cli-progress");
  // Line wrapping stays on, because an interrupted run could not turn it on again.
  const bar = new SingleBar({
    format: "{name} [{bar}] {percentage}%",
    clearOnComplete: true,
    linewrap: true,
    barsize: 30,
  });
  const startedMs = performance.now();
  return {
    update(name, share) {
      if (bar.isActive) bar.update(Math.floor(share * STEPS), { name });
      else if (performance.now() - startedMs > QUIET_MS) bar.start(STEPS, 0, { name });
    },
    stop: () => bar.stop(),
  };
}
