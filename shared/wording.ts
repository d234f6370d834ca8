export type NameKind =
  'queue' | 'channel' | 'role' | 'application' | 'database' | 'address' | 'transaction' | 'value' | 'error';

/**
 * How the parts of a sentence are written. Findings and causes are data, and each output puts them into words with its
 * own: the window in the reader's zone, a report with pseudonyms.
 */
export interface Wording {
  /** A moment on the server's clock. */
  time(at: number): string;
  duration(ms: number): string;
  job(id: string): string;
  /** Text that comes from the user's system. */
  name(kind: NameKind, text: string): string;
}

/** Rounds down, so that a wait is never overstated. An upper bound passes `Math.ceil`. */
export function formatDuration(ms: number, round = Math.floor): string {
  if (ms < 1_000) return `${Math.max(0, round(ms))} ms`;
  if (ms < 10_000) return `${round(ms / 100) / 10} s`;
  if (ms < 120_000) return `${round(ms / 1_000)} s`;
  if (ms < 7_200_000) return `${round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${round(ms / 3_600_000)} h` : `${round(ms / 86_400_000)} d`;
}

/** Everything as it is, with times in UTC. */
export const PLAIN_WORDING: Wording = {
  time: (at) => new Date(at).toISOString(),
  duration: formatDuration,
  job: (id) => id,
  name: (_kind, text) => text,
};

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function moment(ms: number): string {
  return new Date(ms).toISOString();
}
