// What the tap saw on a worker's own connection. Never a statement's text, a result or a password,
// and of its values only the names of the queues that it asks for.

export type WireEvent = {
  /** Numbers the connection. */
  link: number;
  /** On Doorbell's clock. */
  at: number;
} & (
  | { kind: 'opened'; pid: number; name: string; role: string }
  /** The worker has sent a LISTEN. It counts only once `subscribed` lists it. */
  | { kind: 'listen'; channels: string[] }
  /** All of its channels, after a LISTEN or UNLISTEN has committed. */
  | { kind: 'subscribed'; channels: string[] }
  /** Only for a connection that has sent a LISTEN. */
  | { kind: 'transaction'; open: boolean }
  /** Notifications that were passed on to the worker. */
  | { kind: 'hint'; channel: string; count: number }
  /** A statement that reads or claims from the queue has been answered. `rows` is null if it failed. */
  | { kind: 'look'; claims: boolean; sentAt: number; rows: number | null; queues?: string[] }
  /** Such a statement has had no answer for a while. Its `look` follows when it gets one. */
  | { kind: 'slow-look'; sentAt: number }
  /** A breakpoint has stopped the connection, or has let it go. */
  | { kind: 'paused' | 'resumed' }
  /** `dropped`: the server or the tap ended it, and not the worker. */
  | { kind: 'closed'; dropped?: true }
  /** It never reached the server, for a reason that the user has to mend. */
  | { kind: 'turned-away'; reason: string }
);
