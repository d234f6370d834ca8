import { afterAll, expect, test, vi } from 'vitest';
import { rangeOf } from '../../../../electron/hosts/cli/options/time-options.ts';

vi.stubEnv('TZ', 'Europe/Berlin');
afterAll(() => vi.unstubAllEnvs());

// A Sunday, 09:30 in Berlin, where the clocks went forward that night.
const NOW = Date.parse('2026-03-29T07:30Z');
const read = (since, until) =>
  Object.values(rangeOf({ since, until }, NOW, 86_400_000)).map((at) => at && new Date(at).toISOString().slice(5, 23));

test.each([
  [undefined, '03-28T07:30:00.000'],
  ['24h', '03-28T07:30:00.000'],
  [' 1H 30m ', '03-29T06:00:00.000'],
  ['2 days ago', '03-27T07:30:00.000'],
  ['04:00', '03-29T02:00:00.000'],
  ['22:00', '03-28T21:00:00.000'],
  ['"Yesterday  22:00"', '03-28T21:00:00.000'],
  ['yesterday', '03-27T23:00:00.000'],
  ['monday 3am', '03-23T02:00:00.000'],
  ['2026-03-01', '02-28T23:00:00.000'],
  ['2026-03-01T03:10:00.5Z', '03-01T03:10:00.500'],
  ['2026-03-01 03:10:00.123456+05', '02-28T22:10:00.123'],
])('--since %j', (since, from) => {
  expect(read(since)).toEqual([from, null]);
});

test('--until ends the range, unless it is still to come', () => {
  expect(read('22:00', '04:00')).toEqual(['03-28T21:00:00.000', '03-29T02:00:00.000']);
  expect(read(undefined, '1h')).toEqual(['03-28T06:30:00.000', '03-29T06:30:00.000']);
  expect(read('09:00', '10:00')).toEqual(['03-29T07:00:00.000', null]);
});

test.each([
  ['24', undefined, /--since needs a time/],
  ['', undefined, /--since needs a time/],
  ['500ms or so', undefined, /--since needs a time/],
  ['1h', '2026-02-30', /--until needs a time/],
  ['1h', '2h', /backwards/],
  ['05:00', '04:00', /backwards/],
  ['tomorrow', undefined, /not in the past/],
])('--since %j --until %j is refused', (since, until, cause) => {
  expect(() => read(since, until)).toThrow(cause);
});
