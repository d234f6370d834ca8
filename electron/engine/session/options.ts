import type { QueueRequest } from '../../../shared/contract/connections.ts';
import type { Target } from '../connect/target.ts';
import type { OpenRequest } from '../profiles/open-queue.ts';

export type { QueueRequest };

export const RHYTHM = {
  heartbeatMs: 2_000,
  heartbeatDeadlineMs: 3_000,
  reconcileMs: 5_000,
  sampleMs: 1_000,
  /** Where hints cannot arrive. */
  pollMs: 1_000,
  /** How long a probe may take to arrive before the route counts as a transaction pooler. */
  probeMs: 2_000,
  /** How long one of the stepper's transactions may stay open before it must be extended. */
  holdMs: 60_000,
  firstRetryMs: 100,
  longestRetryMs: 3_000,
};
export type Rhythm = typeof RHYTHM;

export interface SessionOptions {
  /** A recording of the whole session. Its file is created before anything connects. */
  record?: { path: string; values: boolean };
  target: Target;
  /** Another route to the same database, for the listener alone. */
  listenerTarget?: Target;
  /** Another route for the stepper's three connections. */
  stepperTarget?: Target;
  /** The SSH tunnel that the targets dial through. */
  tunnel?: { destination: string; connect(): Promise<unknown> };
  /** Lets go of what the targets need, once the session has closed. */
  close?(): Promise<void>;
  queue: OpenRequest;
  /** Never ring, not even Doorbell's private channel. */
  passive?: boolean;
  /** Connections to count as workers, each as `--worker` takes it. */
  workers?: string[];
  rhythm?: Partial<Rhythm>;
}
