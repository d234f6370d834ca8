// Whole lines, and no redrawing: a pipeline's other commands write to the same terminal.
import { someoneIsWatching, tell } from './tell.ts';

const PACE_MS = 2_000;

/** For a person who is waiting. A log or a pipe is spared it. */
export function tellProgress(message: string): void {
  if (someoneIsWatching()) tell(message);
}

/** For work that reports all the time. Quick work says nothing. */
export function pacedProgress(): (message: string) => void {
  let toldAt = performance.now();
  return (message) => {
    if (performance.now() - toldAt < PACE_MS) return;
    toldAt = performance.now();
    tellProgress(message);
  };
}
