import { expect, test } from 'vitest';
import { problemsIn, soak } from './soak.ts';

test('through cuts, black holes, kills and restarts, the ledger agrees with what really happened', {
  timeout: 300_000,
}, async () => {
  const result = await soak({ faults: 16, seed: 22 });
  expect(problemsIn(result)).toEqual([]);
  expect(new Set(result.survived).size, 'every kind of fault').toBe(8);
  expect(result.queues.flatMap(({ verdicts }) => verdicts.standing.map(({ wake }) => wake))).toContain('no-hint');
  for (const { rows, hints, verdicts } of result.queues) {
    expect(Math.min(rows.stayed, hints.owed, hints.gaps, hints.sent - hints.heard)).toBeGreaterThan(0);
    expect(verdicts.standing.map(({ wake }) => wake)).toEqual(expect.arrayContaining(['before-listen', 'in-gap']));
  }
});
