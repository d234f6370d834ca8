// Checks the simulator against a real run of the same fleet.
import { count, LATE_MS, percent } from './score.ts';
import { simulate } from './simulate.ts';
import { Truth } from './truth.ts';

/** Every job that was late in either run. */
export function compareWithSimulation(real: Truth) {
  const { fleet } = real;
  const both = [real, new Truth(fleet, simulate(fleet))];
  return fleet.jobs.flatMap(({ id }) => {
    if (both.every((truth) => (truth.waitOf(id, fleet.durationMs)?.waitMs ?? 0) < LATE_MS)) return [];
    const [actual, simulated] = both.map((truth) => truth.explain(id, fleet.durationMs));
    const sameCause = [...(actual?.right ?? [])].some((cause) => simulated?.right.has(cause));
    return { seed: fleet.seed, sameCause, apartMs: Math.abs((actual?.waitMs ?? 0) - (simulated?.waitMs ?? 0)) };
  });
}

export function describeComparison(jobs: ReturnType<typeof compareWithSimulation>) {
  const same = jobs.filter(({ sameCause }) => sameCause).length;
  const apart = jobs.map(({ apartMs }) => apartMs).sort((a, b) => a - b);
  return `Of ${count(jobs.length)} jobs that were late in a real fleet or in its simulation, ${percent(same, jobs.length)} had the same true cause in both. Their waits were ${count(apart[apart.length >> 1] ?? 0)} ms apart at the median.`;
}
