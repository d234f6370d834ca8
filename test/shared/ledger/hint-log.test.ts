import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HintLog } from '../../../shared/ledger/hint-log.ts';

const payloads = fc.oneof(
  fc.stringMatching(/^[0-9]{0,12}$/),
  fc.constantFrom('007', '1e2', '-1', ' 1', '1.0', '/', ':'),
);

test('a payload and its key come back as the text that they were', () => {
  const property = fc.property(fc.array(fc.tuple(payloads, fc.boolean())), (hints) => {
    const log = new HintLog(4);
    const given = hints.map(([payload, named]) => ({ payload, key: named ? payload : null }));
    for (const [seq, hint] of given.entries()) log.add({ ...hint, seq, outcome: 'pending' });
    expect(log.toArray().map(({ payload, key }) => ({ payload, key }))).toEqual(given.slice(-4));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [8_000, 2],
  [2 ** 31, 1],
])('a recorded length of %i leaves %i of two hints held', (length, held) => {
  const log = new HintLog(4);
  for (const seq of [1, 2]) log.add({ seq, payload: '', redactedPayload: { length }, key: null, outcome: 'pending' });
  expect(log).toMatchObject({ length: held, dropped: 2 - held });
});

test('the channels of the last hints are listed once each, latest first', () => {
  const log = new HintLog();
  for (const channel of 'abacbb') log.add({ channel, payload: '', key: null, outcome: 'pending' });
  expect([2, 3, 4, 100].map((count) => log.channelsOfLast(count).join(''))).toEqual(['b', 'bc', 'bca', 'bca']);
});
