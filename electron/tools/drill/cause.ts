// Why a worker looked: the wire shows only what came just before.
export type Cause = 'bell' | 'rescan' | 'poll';

/** `busy`: the worker could not have looked yet, as a job was running or a reply was held. */
export type Moment = { at: number } & (
  | { kind: 'bell'; hints: number }
  | { kind: 'rescan' | 'busy' }
  | { kind: 'look'; claimed: number }
);

/** A look this soon after a hint, a LISTEN or the previous job is put down to it. */
export const REACTION_MS = 400;

/** One cause for each row claimed since then. */
export function causesOfClaims(moments: readonly Moment[], since: number): Cause[] {
  const causes: Cause[] = [];
  let cause: Cause = 'poll';
  let awakeUntil = Number.NEGATIVE_INFINITY;
  for (const moment of [...moments].sort((a, b) => a.at - b.at)) {
    if (moment.kind === 'look') {
      if (moment.at > awakeUntil) cause = 'poll';
      if (moment.claimed === 0) continue;
      if (moment.at >= since) causes.push(...Array<Cause>(moment.claimed).fill(cause));
    } else if (moment.kind !== 'busy') cause = moment.kind;
    awakeUntil = moment.at + REACTION_MS;
  }
  return causes;
}
