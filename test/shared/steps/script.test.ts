import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatScript, formatStep, parseStep } from '../../../shared/steps/script.ts';

test.each([
  ['A claim 7', { actor: 'A', step: 'claim', job: '7' }],
  ['\uFEFF  b\tRoll  BACK \r', { actor: 'B', step: 'rollback' }],
  ['A listen Jobs # case is kept', { actor: 'A', step: 'listen', channel: 'Jobs' }],
  ['P notify {"id":7} channel=jobs', { actor: 'P', step: 'notify', payload: '{"id":7}', channel: 'jobs' }],
  ['P notify id=7', { actor: 'P', step: 'notify', payload: 'id=7' }],
  ["P notify ''", { actor: 'P', step: 'notify', payload: '' }],
  [
    String.raw`P insert silently a=1 b='it''s C:\x' c=null d='NULL' "e f"="x\ny"`,
    {
      actor: 'P',
      step: 'insert',
      silently: true,
      values: { a: '1', b: "it's C:\\x", c: null, d: 'NULL', 'e f': 'x\ny' },
    },
  ],
  ['', null],
  ["  #it's a comment", null],
])('reads %j', (line, step) => {
  expect(parseStep(line)).toStrictEqual(step);
});

test.each([
  ['A dance', /Unknown step "dance" for A.*insert.*claim/],
  ['P claim', /Unknown step "claim" for P/],
  ['begin', /starts with P, A, B or W/],
  ['A', /A step must follow A/],
  ['A commit now', /commit takes nothing/],
  ['P notify two words', /one payload/],
  ["P notify 'open", /never closed/],
  ["P notify 'a'b", /space must follow/],
  ['P notify "C:\\x"', /use single quotes/],
  ['P insert kind', /column=value/],
  ['P insert a=1 a=2', /given twice/],
])('refuses %j', (line, message) => {
  expect(() => parseStep(line)).toThrow(message);
});

test('any step survives being written and read, on one printable line', () => {
  const awkward = fc.constantFrom(...'\'"\\=# \n\r\u2028\u009b\ud800', 'NULL', 'channel', 'silently');
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: awkward, maxLength: 4 }));
  const step = (actor, name, optional) =>
    fc.record({ actor: fc.constant(actor), step: fc.constant(name), ...optional }, { requiredKeys: ['actor', 'step'] });
  const steps = fc.oneof(
    step('A', 'claim', { job: text }),
    step('B', 'unlisten', { channel: text }),
    step('P', 'notify', { channel: text, payload: text }),
    step('P', 'insert', { silently: fc.constant(true), values: fc.dictionary(text, fc.option(text), { minKeys: 1 }) }),
  );
  fc.assert(
    fc.property(steps, (asked) => {
      const line = formatStep(asked);
      expect(line).not.toMatch(/[\p{C}\u2028]/u);
      expect(parseStep(line)).toEqual(asked);
    }),
    { seed: 4, numRuns: 1000 },
  );
});

/** Each entry is a step as it was asked, or an actor and a step that nobody asked for, and how it went. */
const run = (first, ...entries) =>
  entries.map(([line, more], index) => {
    const [actor, step] = line.split(' ');
    const asked = step === 'resolve' ? null : parseStep(line);
    return { number: first + index, actor, step, asked, outcome: 'ok', jobs: [], sql: ['SQL'], ...more };
  });
const UNANSWERED = { outcome: 'unknown', disposition: 'unknown' };
const COMMITTED = { disposition: 'committed' };

test.each([
  ['a refusal', run(1, ['A complete 7', { outcome: 'refused' }], ['A claim']), 'A claim'],
  ['a step that never started', run(1, ['P insert', { outcome: 'failed', sql: [] }], ['P begin']), 'P begin'],
  ['an unanswered commit', run(1, ['P commit', UNANSWERED], ['P resolve', COMMITTED]), 'P commit'],
  ['one that then failed', run(1, ['P commit', UNANSWERED], ['P resolve', { outcome: 'failed' }]), 'P rollback'],
  ['a commit that failed', run(1, ['P commit', { outcome: 'failed', disposition: 'failed' }]), 'P rollback'],
  ['an undone step', run(1, ['A claim', { outcome: 'failed', disposition: 'rolled-back' }]), 'A claim\nA rollback'],
  [
    'a transaction whose start was dropped',
    run(9, ['P insert'], ['P commit', COMMITTED], ['P notify', { sql: ['BEGIN'] }]),
    'P notify',
  ],
])('a saved run commits only what was committed: %s', (_, records, script) => {
  expect(formatScript(records)).toBe(`${script}\n`);
});
