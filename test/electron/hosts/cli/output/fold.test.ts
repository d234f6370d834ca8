import { expect, test } from 'vitest';
import { foldRows } from '../../../../../electron/hosts/cli/output/readable-lines.ts';

const verdicts = (count, wakeOf) =>
  Array.from({ length: count }, (_, n) => ({ type: 'verdict', at: 0, id: `${n}`, wake: wakeOf(n) }));

test('a few rows are all shown', () => {
  const changes = verdicts(12, () => 'named');
  expect(foldRows(changes)).toEqual({ shown: changes, folded: [] });
});

test('a missed wake is shown from within a crowd, and the rest is counted', () => {
  const { shown, folded } = foldRows(verdicts(500, (n) => (n === 321 ? 'no-hint' : 'named')));
  expect(shown.map(({ id }) => id)).toEqual(['0', '1', '2', '321']);
  expect(folded).toHaveLength(496);
});

test('a ready row is shown before finished ones', () => {
  const finished = Array.from({ length: 50 }, (_, n) => ({ type: 'row', at: 0, id: `old ${n}`, state: 'done' }));
  const { shown } = foldRows([...finished, ...verdicts(1, () => 'before-listen')]);
  expect(shown.map(({ id }) => id)).toEqual(['old 0', 'old 1', '0']);
});
