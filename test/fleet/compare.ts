// Checks the simulator against a real run of the same fleet.
import { count, type Judged, LATE_MS, percent } from './score.ts';
import { judgeSimulated } from './simulated.ts';
import type { Truth } from './truth.ts';

export function compareWithSimulation(real: { truth: Truth; judged: Judged[] }) {
  const { fleet } = real.truth;
  const simulated = judgeSimulated(fleet);
  const truths = [real.truth, simulated.truth];
  const waits = fleet.jobs.flatMap(({ id, queue }) => {
    if (truths.every((truth) => (truth.waitOf(id, fleet.durationMs)?.waitMs ?? 0) < LATE_MS)) return [];
    const [a, b] = truths.map((truth) => truth.explain(id, fleet.durationMs));
    const same = [...(a?.right ?? [])].some((cause) => b?.right.has(cause));
    return { queue, same, apartMs: Math.abs((a?.waitMs ?? 0) - (b?.waitMs ?? 0)) };
  });

  // Where Doorbell answers differently, the simulator's evidence is not what a real session gathers.
  const atEnd = (judged: Judged[]) =>
    judged.filter(({ now, truth }) => now >= fleet.durationMs && (truth?.waitMs ?? 0) >= LATE_MS);
  const expected = new Map(atEnd(simulated.judged).map(({ view, id, given }) => [`${view} ${id}`, given]));
  const answers = atEnd(real.judged).flatMap(({ seed, view, id, given }) => {
    const simulated = expected.get(`${view} ${id}`);
    return simulated === undefined ? [] : { seed, view, given, simulated };
  });

  const begun = fleet.steps.flatMap((step) =>
    step.kind === 'enqueue' ? (real.truth.attempts.get(step.jobs[0].id)?.[0].begunAt ?? step.at) - step.at : [],
  );
  return { waits, answers, starved: begun.some((lateMs) => lateMs > 1000) };
}

export type Comparison = ReturnType<typeof compareWithSimulation>;

export function describeComparisons(fleets: Comparison[], { seeds = false }) {
  const waits = fleets.flatMap(({ waits }) => waits);
  const answers = fleets.flatMap(({ answers }) => answers);
  const apart = waits.map(({ apartMs }) => apartMs).sort((a, b) => a - b);
  const differing = answers.filter(({ given, simulated }) => given !== simulated);
  const kinds = new Set(
    differing.map(({ seed, view, given, simulated }) => `- #${seed} ${view}: ${given}, but ${simulated} simulated`),
  );
  const starved = fleets.filter(({ starved }) => starved).length;
  return [
    `Of ${count(waits.length)} jobs that were late in a real fleet or in its simulation, ${percent(waits.filter(({ same }) => same).length, waits.length)} had the same true cause in both, and their waits were ${count(apart[apart.length >> 1] ?? 0)} ms apart at the median.`,
    `Doorbell gave the same answer in both for ${percent(answers.length - differing.length, answers.length)} of ${count(answers.length)}.`,
    ...(seeds ? kinds : []),
    ...(starved > 0
      ? [
          `\nIn ${starved} fleets the application fell over a second behind, so the machine was overloaded. Run fewer at once.`,
        ]
      : []),
  ].join('\n');
}
