import type { PastJob } from '../evidence/survey.ts';
import type { RowEntry } from '../ledger/entries.ts';
import { DELAYED_MS } from '../ledger/hindsight.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { WorkerLog } from '../workers/worker-log.ts';

/** A ready job that nothing is seen to hold. All times are the server's. */
export interface WaitingJob {
  row: RowEntry;
  /** It turned ready between these two. */
  from: number;
  to: number;
  /** The last inspection that showed it still ready. */
  confirmedAt: number;
  /** False when nothing dates it: it was there at the first look, and the table keeps no times. */
  dated: boolean;
  delayed: boolean;
}

export interface Pickup {
  id: string;
  createdAt: number | null;
  readyAt: number | null;
  /** The table's own time if `exact`; otherwise when Doorbell saw it, which is later. */
  at: number;
  exact: boolean;
  finishedAt: number | null;
  row: RowEntry | null;
}

/** How far a hint may trail its commit, and the two clocks disagree. */
export const SLACK_MS = 50;
/** A job that was deleted as it was claimed shows no end, so it is taken to run this long. */
const UNSEEN_JOB_MS = 30_000;
/** With no lease to say so, a job that has been running this long is taken to have lost its worker. */
const ABANDONED_MS = 3_600_000;

/** What the jobs have been doing, as the rules about wakes need it. */
export class Activity {
  readonly waiting: WaitingJob[] = [];
  /** Oldest first. */
  readonly pickups: Pickup[];
  /** Rows that have arrived or moved lately. */
  readonly recent: readonly RowEntry[];
  /** The job that may be occupying the last free worker. */
  readonly occupiedBy: RowEntry | null;
  /** Some worker has a job, though another may be free. */
  readonly anyIsBusy: boolean;
  /** A ready row is locked, as when a worker does its job inside the claiming transaction. */
  readonly held: RowEntry[] = [];
  /** When a job was last seen to end; zero if none was. */
  readonly lastEndedAt: number;
  readonly #lastClaimAt: number;

  constructor(
    ledger: Ledger,
    recent: readonly RowEntry[],
    history: readonly PastJob[],
    { lastClaim, wire }: WorkerLog,
    toServer: (at: number) => number,
    now: number,
  ) {
    this.recent = recent;
    this.#lastClaimAt = Math.max(lastClaim?.at ?? 0, wire.emptyLookAt);
    const endedAt = recent.reduce((latest, { story }) => Math.max(latest, story.endedAt ?? 0), 0);
    this.lastEndedAt = endedAt && toServer(endedAt);
    const pickups = new Map(history.map((job) => [job.id, pickupOf(job, job.pickedUpAt, true, null)]));
    const notePickup = (row: RowEntry) => {
      const { takenAt } = row.story;
      const seenAt = takenAt ?? (row.fact.state === 'running' ? row.foundAt : null);
      const at = row.fact.pickedUpAt ?? row.fact.finishedAt ?? (seenAt && toServer(seenAt));
      if (at) pickups.set(row.id, pickupOf(row.fact, at, row.fact.pickedUpAt !== null, row));
    };
    for (const row of recent) notePickup(row);
    for (const row of ledger.rows.unsettled) {
      if (row.fact.state === 'running') notePickup(row);
      else if (row.fact.state === 'ready' && row.fact.holder) this.held.push(row);
      else if (row.fact.state === 'ready' && !row.fact.gate) this.waiting.push(waitingJob(row, toServer));
    }
    this.pickups = [...pickups.values()].sort((a, b) => a.at - b.at);

    // Only the last claim counts: a job from an earlier one that is still running left a worker free to make it.
    const last = this.pickups.at(-1);
    const margin = lastClaim?.claimStyle === 'clock' && last?.exact ? 0 : SLACK_MS;
    const inHand = ({ row, at }: Pickup) => {
      if (row?.fact.state === 'gone') return lastClaim?.claimStyle === 'deletes' && now - at < UNSEEN_JOB_MS;
      return (
        row?.fact.state === 'running' &&
        (row.fact.leaseUntil === null ? now - at < ABANDONED_MS : !row.fact.leaseExpired)
      );
    };
    // An empty look on the wire frees nobody: it may be a reaper's, or a report's.
    const batch =
      last && (lastClaim?.at ?? 0) <= last.at + margin ? this.pickups.filter(({ at }) => last.at - at <= SLACK_MS) : [];
    this.occupiedBy = batch.find(inHand)?.row ?? null;
    this.anyIsBusy = this.held.length > 0 || this.pickups.some(inHand);
  }

  /** Every worker may have its hands full. */
  get mayBeBusy(): boolean {
    return this.occupiedBy !== null || this.held.length > 0;
  }

  /** A claim statement was seen, or a job was picked up, after this time. */
  lookedSince(time: number): boolean {
    return this.#lastClaimAt > time || (this.pickups.at(-1)?.at ?? 0) > time;
  }

  claimedSince(time: number): boolean {
    return this.#lastClaimAt > time + SLACK_MS;
  }
}

function stampOf({ createdAt, dueAt }: Pick<PastJob, 'createdAt' | 'dueAt'>): number | null {
  return createdAt === null && dueAt === null ? null : Math.max(createdAt ?? 0, dueAt ?? 0);
}

function pickupOf(job: Omit<PastJob, 'pickedUpAt'>, at: number, exact: boolean, row: RowEntry | null): Pickup {
  return { id: job.id, createdAt: job.createdAt, readyAt: stampOf(job), at, exact, finishedAt: job.finishedAt, row };
}

function waitingJob(row: RowEntry, toServer: (at: number) => number): WaitingJob {
  const { notReadyAt, readyAt, hintAt, change } = row.story;
  const { createdAt, dueAt } = row.fact;
  const to = toServer(readyAt ?? row.foundAt);
  const stamp = stampOf(row.fact);
  const heardAt = stamp === null && hintAt !== null ? toServer(hintAt) - SLACK_MS : null;
  const bounds = [stamp, heardAt, notReadyAt && toServer(notReadyAt)].filter((bound) => bound !== null);
  return {
    row,
    from: Math.min(to, bounds.length > 0 ? Math.max(...bounds) : to),
    to,
    confirmedAt: toServer(row.inspection.startedAt),
    dated: bounds.length > 0,
    delayed: change === 'due' || (dueAt !== null && createdAt !== null && dueAt - createdAt > DELAYED_MS),
  };
}
