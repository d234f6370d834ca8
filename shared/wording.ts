/**
 * How the parts of a sentence are written. Findings and causes are data, and each edge puts them into words with its
 * own: the window in the reader's zone, a report with pseudonyms.
 */
export interface Wording {
  /** A moment on the server's clock. */
  time(at: number): string;
  duration(ms: number): string;
  job(id: string): string;
  /** Text that comes from the user's system. */
  name(kind: 'queue' | 'channel' | 'role' | 'application' | 'database' | 'address' | 'value', text: string): string;
}
