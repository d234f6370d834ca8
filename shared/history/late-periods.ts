// Which stretches of time to fetch job by job, so that the late waits in them can be given causes.
import { HISTORY_LIMITS } from '../contract/history.ts';
import { isLate, POLICY } from '../waits/policy.ts';
import { byQueue, type JobGroup, percentilesOf, type Steps, sum, type Tally } from './figures.ts';

export interface Period {
  from: number;
  to: number;
}

/** A period with more jobs than this share of the limit is cut down to its start, its worst wait and its end. */
const LARGEST_SHARE = 1 / 20;

export function usualWaits({ waits }: Tally): Map<string | null, number> {
  const known = [...byQueue(waits)].filter(([, own]) => sum(own) >= POLICY.fewestForUsual);
  return new Map(known.map(([queue, own]) => [queue, percentilesOf(own).p50 as number]));
}

/** Those that hold a late wait which overlaps the range. */
export function lateGroups({ from, to }: Steps, groups: readonly JobGroup[], usual: Map<string | null, number>) {
  return groups.filter(
    ({ queue, longestMs, firstReadyAt, lastStartedAt }) =>
      longestMs !== null &&
      isLate(longestMs, usual.get(queue) ?? null) &&
      (lastStartedAt === null || lastStartedAt >= from) &&
      (to === null || firstReadyAt < to),
  );
}

/** In order, and apart from each other. If not all can be had, the longest waits come first. */
export function latePeriods(steps: Steps, all: readonly JobGroup[], late: readonly JobGroup[]) {
  const jobsIn = jobCounter(steps, all);
  const around = (from: number, to: number) => ({ from: from - POLICY.recentMs, to: to + POLICY.recentMs });
  const waitOf = ({ firstReadyAt, lastStartedAt }: JobGroup) => around(firstReadyAt, lastStartedAt ?? steps.now);
  const whole = joined(late.map(waitOf));
  let left: number = HISTORY_LIMITS.examinedJobs;
  if (whole.reduce((total, period) => total + jobsIn(period), 0) <= left) return { periods: whole, isCut: false };

  const chosen: Period[] = [];
  const seen = new Set<Period>();
  for (const group of late.toSorted((a, b) => (b.longestMs ?? 0) - (a.longestMs ?? 0))) {
    const period = whole.find(({ to }) => group.firstReadyAt < to) as Period;
    if (seen.has(period)) continue;
    seen.add(period);
    const most = LARGEST_SHARE * HISTORY_LIMITS.examinedJobs;
    const near = (at: number) => {
      const wide = around(at, at);
      const reach = POLICY.recentMs * Math.min(1, most / jobsIn(wide));
      return { from: at - reach, to: at + reach };
    };
    const moments = [period.from + POLICY.recentMs, group.lastStartedAt ?? steps.now, period.to - POLICY.recentMs];
    const parts = jobsIn(period) <= left / 2 ? [period] : joined(moments.map(near));
    const needed = parts.reduce((total, part) => total + jobsIn(part), 0);
    if (needed > left) continue;
    left -= needed;
    chosen.push(...parts);
  }
  return { periods: joined(chosen), isCut: true };
}

function joined(periods: readonly Period[]): Period[] {
  const result: Period[] = [];
  for (const { from, to } of periods.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else result.push({ from, to });
  }
  return result;
}

/** Estimates the pickups in a period, as if they were even within each step. */
function jobCounter({ from, stepMs }: Steps, groups: readonly JobGroup[]): (period: Period) => number {
  const perStep = new Map<number, number>();
  for (const { startedAt, count } of groups) {
    if (startedAt === null || !Number.isFinite(startedAt)) continue;
    const begins = from + Math.floor((startedAt - from) / stepMs) * stepMs;
    perStep.set(begins, (perStep.get(begins) ?? 0) + count);
  }
  return (period) => {
    let jobs = 0;
    for (const [begins, count] of perStep) {
      jobs += (count * Math.max(0, Math.min(period.to, begins + stepMs) - Math.max(period.from, begins))) / stepMs;
    }
    return jobs;
  };
}
