// Why a worker looked: the wire shows only what came just before.
import { REACTION_MS } from '../../../shared/workers/rescan.ts';

export type PickupCause = 'bell' | 'rescan' | 'poll';

/**
 * `busy`: the worker could not have looked yet, as a job was running or a reply was held.
 * `unclear`: it sent a statement that may have been a look.
 */
export type WorkerEvent = { at: number } & (
  | { kind: 'bell'; hints: number }
  | { kind: 'rescan' | 'busy' | 'unclear' }
  | { kind: 'look'; claimed: number }
);

export interface Pickup {
  at: number;
  cause: PickupCause;
  /** The last hint or LISTEN, however long before. */
  prompt: Exclude<PickupCause, 'poll'>;
}

/** Looks closer than this belong to one wake. */
const BURST_MS = 200;

const inOrder = (moments: readonly WorkerEvent[]) => [...moments].sort((a, b) => a.at - b.at);

/** One for each row claimed since then. */
export function pickupsOf(moments: readonly WorkerEvent[], since: number): Pickup[] {
  const pickups: Pickup[] = [];
  let prompt: Pickup['prompt'] = 'rescan';
  let isPoll = true;
  let awakeUntil = Number.NEGATIVE_INFINITY;
  for (const moment of inOrder(moments)) {
    const { at, kind } = moment;
    if (kind === 'unclear') continue;
    if (kind === 'look') {
      if (at > awakeUntil) isPoll = true;
      if (moment.claimed === 0) continue;
      if (at >= since) pickups.push(...Array(moment.claimed).fill({ at, prompt, cause: isPoll ? 'poll' : prompt }));
    } else if (kind !== 'busy') {
      prompt = kind;
      isPoll = false;
    }
    awakeUntil = at + REACTION_MS;
  }
  return pickups;
}

/** The looks, or for a worker that shows none, whatever may have been one. */
export function fetchesOf(moments: readonly WorkerEvent[]): { at: number; claimed: number }[] {
  const fetches = inOrder(moments).filter((moment) => moment.kind === 'look');
  return fetches.length > 0
    ? fetches
    : moments.flatMap(({ kind, at }) => (kind === 'unclear' ? { at, claimed: 0 } : []));
}

/** When the worker looked again after finding nothing, with no hint or LISTEN to prompt it. */
export function pollsOf(moments: readonly WorkerEvent[]): number[] {
  const prompts = moments.filter(({ kind }) => kind === 'bell' || kind === 'rescan');
  return fetchesOf(moments).flatMap(({ at }, index, fetches) => {
    const before = fetches[index - 1];
    if (before?.claimed !== 0 || at - before.at < BURST_MS) return [];
    return prompts.some((prompt) => prompt.at >= before.at && prompt.at <= at) ? [] : at;
  });
}
