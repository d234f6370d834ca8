import type { Period, Stretch, TimelineFrame, WorkerGap, WorkerLane } from '../../contract/timeline.ts';
import { currentLife, groundsOf, type Worker } from '../../workers/worker.ts';
import { firstIndex } from '../lists.ts';

/** A sample this fresh speaks for the present. */
const FRESH_MS = 3_000;

export interface Clock {
  now: number;
  /** When Doorbell began to watch. */
  began: number;
  offset: number;
}

export const overlaps = (period: Period) => (other: Period) => other.to >= period.from && other.from <= period.to;

/** When there are more workers than lanes, those with the latest gap in the period get one. */
export function workerLanes(
  workers: readonly Worker[],
  lanes: number,
  period: Period,
  clock: Clock,
): Pick<TimelineFrame, 'workers' | 'folded'> {
  const ranked = workers
    .map((worker) => ({ worker, gapAt: latestGap(worker, period, clock.offset) }))
    .sort((a, b) => b.gapAt - a.gapAt || Number(isGone(a.worker)) - Number(isGone(b.worker)));
  // The line that offers the rest takes a lane's room.
  const shown = ranked.splice(0, workers.length > lanes ? Math.max(0, lanes - 1) : lanes);
  return {
    workers: shown.map(({ worker }) => laneOf(worker, period, clock)).sort((a, b) => a.number - b.number),
    folded: { workers: ranked.length, withGaps: ranked.filter(({ gapAt }) => gapAt > 0).length },
  };
}

const isGone = (worker: Worker) => currentLife(worker).goneAt !== null;

/** Zero if it has none that began, or ended, in the period. */
function latestGap({ lives }: Worker, { from, to }: Period, offset: number): number {
  const ended = firstIndex(lives.length, (index) => {
    const life = lives[index];
    return !life?.goneAt || life.lastSeenAt + offset > to;
  });
  const life = lives[ended - 1];
  return life && (lives[ended]?.listenAt ?? life.goneAt ?? 0) + offset >= from ? life.lastSeenAt : 0;
}

function laneOf(worker: Worker, period: Period, { now, began, offset }: Clock): WorkerLane {
  const stretches: Stretch[] = [];
  const gaps: WorkerGap[] = [];
  /** With its times hidden, it came at some moment between two samples. */
  const cameAt = (index: number) => {
    const life = worker.lives[index];
    if (!life) return { earliest: now, latest: now };
    const latest = life.listenAt === 0 ? began : life.listenAt + offset;
    const isVague = !life.tapped && life.latest.startedAt === null && life.cameAfter !== null;
    return { earliest: isVague ? Math.min(latest, life.cameAfter + offset) : latest, latest };
  };
  worker.lives.forEach((life, index) => {
    const came = cameAt(index);
    const seenAt = life.lastSeenAt + offset;
    const next = cameAt(index + 1);
    const sureUntil = life.goneAt === null && (life.tapped || now - seenAt < FRESH_MS) ? now : seenAt;
    const leftBy = life.goneAt === null ? now : Math.min(life.goneAt + offset, next.earliest);
    stretches.push(
      { kind: 'unsure', from: came.earliest, to: came.latest },
      { kind: 'listening', from: came.latest, to: sureUntil },
      { kind: 'unsure', from: sureUntil, to: leftBy },
    );
    if (life.goneAt === null) return;
    gaps.push({ from: leftBy, to: next.earliest, open: life === currentLife(worker), atMost: next.latest - seenAt });
  });
  const { name, role, pid } = currentLife(worker).latest;
  return {
    number: worker.number,
    name: name || `${role} ${pid}`,
    basis: worker.lives.every(({ tapped }) => tapped) ? 'observed' : 'inferred',
    grounds: groundsOf(worker),
    stretches: stretches.filter(({ from, to }) => to > from).filter(overlaps(period)),
    gaps: gaps.filter(overlaps(period)),
  };
}
