import { expect, test } from 'vitest';
import { drawFleet, drawSequence } from './draw.ts';
import { hasFullEvidence } from './fleet.ts';
import { causeTable, groupBy, isBad } from './score.ts';
import { judgeSimulated } from './simulated.ts';

const fleets = Array.from({ length: 2_000 }, (_, seed) => drawFleet(seed));
const full = new Set(fleets.filter(hasFullEvidence).map(({ seed }) => seed));

/** Just under what the rules reach today, so that no change makes a cause worse unnoticed. docs/fleets.md has the aim. */
const LEAST_RIGHT = { 'hint-ignored': 0.88, 'passed-over': 0.92, declined: 0.92, other: 0.95 };
const MOST_WRONG = { full: 0.001, all: 0.002 };
const MOST_ACCUSED = 0.00005;

const share = (some, has) => some.filter(has).length / some.length;

test('late jobs of simulated fleets get their true cause, or none', { timeout: 300_000 }, () => {
  // One view of each: the cold one has less to go on, so only its mistakes are counted.
  const judged = fleets.flatMap((fleet) => judgeSimulated(fleet, [fleet.seed % 5 === 0 ? 'cold' : 'live']).judged);
  const best = judged.filter(({ seed, view }) => full.has(seed) && view === 'live');
  const table = causeTable(best, { seeds: true });
  const causes = [...groupBy(best, ({ cause }) => cause)].filter(([cause]) => cause !== 'not late');
  expect(causes).toHaveLength(16);
  for (const [cause, some] of causes) {
    const right = share(some, ({ grade }) => grade === 'right');
    expect.soft(right, `${cause}\n${table}`).toBeGreaterThanOrEqual(LEAST_RIGHT[cause] ?? LEAST_RIGHT.other);
  }
  expect(share(best, isBad), table).toBeLessThan(MOST_WRONG.full);
  expect(share(judged, isBad)).toBeLessThan(MOST_WRONG.all);
  expect(share(judged, ({ grade }) => grade === 'accused')).toBeLessThan(MOST_ACCUSED);
});

test('a queue that meets several causes in a row gets each, and no correct worker is accused', () => {
  const sequences = Array.from({ length: 400 }, (_, seed) => drawSequence(seed));
  const judged = sequences.flatMap((fleet) => judgeSimulated(fleet).judged);
  const best = judged.filter(({ seed, view }) => hasFullEvidence(sequences[seed]) && view === 'live');
  const table = causeTable(best, { seeds: true });
  expect(
    share(best, ({ grade }) => grade === 'right'),
    table,
  ).toBeGreaterThan(0.95);
  expect(share(best, isBad), table).toBeLessThan(0.002);
  expect(judged.filter(({ grade }) => grade === 'accused').map(({ seed }) => seed)).toEqual([]);
});
