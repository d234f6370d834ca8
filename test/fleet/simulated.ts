// One simulated fleet, from its description to the judged causes.
import { explainWaits } from '../../shared/causes/explain.ts';
import { evidenceOf, type View } from './evidence.ts';
import type { Fleet } from './fleet.ts';
import { judgeAll } from './score.ts';
import { simulate } from './simulate.ts';
import { Truth } from './truth.ts';

export function judgeSimulated(fleet: Fleet, views: readonly View[] = ['live', 'cold']) {
  const truth = new Truth(fleet, simulate(fleet));
  const judged = views.flatMap((view) =>
    [fleet.askAt, fleet.durationMs].flatMap((now) => {
      const waits = new Map(explainWaits(evidenceOf(truth, view, now)).waits.map((wait) => [wait.id, wait]));
      return judgeAll(truth, view, now, (id) => waits.get(id));
    }),
  );
  return { truth, judged };
}
