const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A terminal sends Ctrl-C to the whole job, and npm passes it on as well, so one key press can arrive twice. */
const ECHO_MS = 1_000;

/** Resolves at the first request to stop. Asking again a moment later ends the process without waiting. */
export function stopRequested(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (signal: NodeJS.Signals) => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO_MS) dieBy(signal);
      resolve(signal);
    };
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  });
}

/** process.exit() would wait for a write that is blocked. */
export function dieBy(signal: NodeJS.Signals): void {
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}

interface Suspendable {
  suspend(reason: string): unknown;
  resume(): void;
}

/** A stopped process that still listens holds back the server's notification queue, for every other listener too. */
export function suspendOnCtrlZ(listener: Suspendable): void {
  let stopWanted = false;
  let suspended: Promise<unknown> | null = null;
  process.on('SIGTSTP', async () => {
    stopWanted = true;
    suspended ??= Promise.resolve(listener.suspend('Doorbell was suspended with Ctrl-Z'));
    await suspended;
    if (stopWanted) process.kill(process.pid, 'SIGSTOP');
  });
  process.on('SIGCONT', async () => {
    stopWanted = false;
    await suspended;
    if (stopWanted || !suspended) return;
    suspended = null;
    listener.resume();
  });
}
