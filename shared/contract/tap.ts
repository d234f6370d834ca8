// The tap of one tab: its switch, its faults, and what the window shows of it.
import { z } from 'zod';
import { inSession } from './connections.ts';

export const TAP_FAULTS = ['cut', 'refuse', 'black-hole', 'restore'] as const;
export type TapFault = (typeof TAP_FAULTS)[number];

export const tapPortSchema = z.int().min(1).max(65_535);

export const tapRequestSchemas = {
  'tap.start': inSession.extend({ port: tapPortSchema.optional(), lendIdentity: z.boolean().optional() }),
  'tap.stop': inSession,
  /** Without `link`, it acts on every listener. `refuse` and `restore` always do. */
  'tap.fault': inSession.extend({ fault: z.enum(TAP_FAULTS), link: z.int().optional() }),
  /** Forgets that clients were turned away for `reason`, or else the notice. */
  'tap.dismiss': inSession.extend({ reason: z.string().max(10_000).optional() }),
};

export interface TapOutputs {
  /** If the tap would lend an identity, such as "an SSH tunnel", it has not started and the user must be asked. */
  'tap.start': { wouldLend: string | null };
}

export interface LinkState {
  link: number;
  pid: number;
  name: string;
  role: string;
  channels: string[];
  inTransaction: boolean;
}

export interface TapLink extends LinkState {
  blackHoled: boolean;
  lastHint: { at: number; channel: string } | null;
  /** `rows` is null if the statement failed. */
  lastFetch: { at: number; claims: boolean; rows: number | null } | null;
}

export interface RefusedConnection {
  reason: string;
  times: number;
  lastAt: number;
}

export interface RunningTap {
  port: number;
  /** Never with a password. */
  url: string;
  /** The identity that the user agreed to lend. */
  lends: string | null;
  /** Listeners first, and only so many. The counts are of all. */
  links: TapLink[];
  counts: { links: number; listeners: number; blackHoled: number };
  refusing: boolean;
  /** The latest few reasons, oldest first. */
  turnedAway: RefusedConnection[];
}

export interface TapView {
  running: RunningTap | null;
  /** What a switch of queue did to the tap. */
  notice: string | null;
}
