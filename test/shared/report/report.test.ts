import { expect, test } from 'vitest';
import { Casebook } from '../../../shared/casebook.ts';
import { toHtml } from '../../../shared/report/html.ts';
import { toMarkdown } from '../../../shared/report/markdown.ts';
import { Mentions } from '../../../shared/report/mentions.ts';
import { Redactor } from '../../../shared/report/redactor.ts';
import { buildReport } from '../../../shared/report/report.ts';

const info = { address: 'db:5432', database: 'shop', role: 'app', serverVersion: '17', security: { tunnel: null } };

function redactorOf(backends, errors = [], reveal = {}) {
  const mentions = new Mentions();
  mentions.note({ type: 'backends', backends });
  const twoPhase = { value: { prepared: [{ gid: 'on-web', owner: 'xa' }] } };
  mentions.note({ type: 'survey', survey: { table: { twoPhase } } });
  for (const reason of errors) mentions.note({ type: 'fence-failed', reason });
  return new Redactor(mentions, info, reveal);
}

test.each([
  ['The worker of role "worker" is no app.', 'The worker of role "role 1" is no app.'],
  ['while worker "worker" was away', 'while worker "application 1" was away'],
  ['CREATE POLICY "update_app" ON "app"."jobs" TO "app"', 'CREATE POLICY "update_role 1" ON "app"."jobs" TO "role 1"'],
  ['role "a"b", TO "a""b", and "app"', 'role "role 1", TO "role 1", and "role 2"'],
  [`Role "xa": ROLLBACK PREPARED 'on-web';`, `Role "role 1": ROLLBACK PREPARED 'transaction 1';`],
  ['It failed: no route to db for "app".', 'It failed: [error 1].'],
])('redacts %s', (sentence, redacted) => {
  const redactor = redactorOf([{ role: 'worker', name: 'worker' }, { role: 'a"b' }], ['no route to db for "app"']);
  expect(redactor.sentence(sentence)).toBe(redacted);
});

test('revealed errors still hide names and addresses', () => {
  const redactor = redactorOf([], [], { errors: true });
  expect(redactor.error('db (10.1.2.3) refused app')).toBe('host 1 (host 2) refused role 1');
});

test.each([
  ['getaddrinfo ENOTFOUND direct.db.internal', 'getaddrinfo ENOTFOUND host 1'],
  ['db.corp:5432: refused; spare:5433: refused', 'host 1:5432: refused; host 2:5433: refused'],
  ['connect ETIMEDOUT fd00::5 and [2001:db8::7]:5432', 'connect ETIMEDOUT host 1 and [host 2]:5432'],
  ['j.id::date is wrong at 2027-01-04T10:20:30', 'j.id::date is wrong at 2027-01-04T10:20:30'],
])('a host that only the error %j names is hidden too', (error, redacted) => {
  expect(redactorOf([], [], { errors: true }).error(error)).toBe(redacted);
});

test('a report says what Doorbell could not see, and reveals no values that were never recorded', () => {
  const source = { casebook: new Casebook(), info, endedAt: 1, values: false };
  const text = buildReport(source, { format: 'markdown', reveal: { values: true } });
  expect(text).toContain('No table was watched');
  expect(text).toContain('**Other connections:** not listed');
  expect(text).not.toContain('Not redacted');
});

test('what was too much to remember is withheld', () => {
  const many = Array.from({ length: 20_000 }, (_, index) => `${index}`.padEnd(60, 'x'));
  expect(redactorOf(many.map((name) => ({ name }))).sentence(`worker "${many.at(-1)}" left`)).not.toContain('xxx');
  expect(redactorOf([], many).sentence(`It failed: ${many.at(-1)}`)).not.toContain('xxx');
});

test.each([
  ['<img src=x> *a* [b](c)', '\\<img src=x\\> \\*a\\* \\[b\\](c)'],
  ['@team fixes #12 at https://example.com', '`@team` fixes `#12` at `https://example.com`'],
  ['a|b\\|`@c`\n# d', 'a\\|b\\\\\\|&#96;`@c`&#96;\\\\u000a\\# d'],
  ['1. new_job _x_', '1\\. new_job \\_x\\_'],
])('Markdown keeps %j as text', (text, written) => {
  expect(toMarkdown([{ type: 'paragraph', text }])).toBe(`${written}\n`);
});

test('code cannot close its fence, and text cannot open an element', () => {
  expect(toMarkdown([{ type: 'code', text: '```\n@a' }])).toBe('````\n```\n@a\n````\n');
  const text = '</pre><script>';
  const html = toHtml([
    ...['paragraph', 'note', 'code'].map((type) => ({ type, text })),
    { type: 'table', columns: [text], rows: [[text]] },
    { type: 'chart', from: 0, to: 1, lanes: [{ label: text, marks: [] }] },
  ]);
  expect(html).not.toContain('<script');
});

test('a million events make a small report', () => {
  const casebook = new Casebook();
  for (let seq = 1; seq <= 1_000_000; seq++) {
    const fact = [
      { type: 'registered', registration: seq, pid: 1, channels: ['bell'] },
      { type: 'phase', phase: 'lost', reason: 'reset' },
    ][seq % 200] ?? { type: 'hint', channel: 'bell', payload: 'p', pid: 2, key: null };
    casebook.apply({ ...fact, seq, at: seq * 30 });
  }
  const source = { casebook, info, endedAt: 30_000_000 };
  const markdown = buildReport(source, { format: 'markdown', reveal: { values: true } });
  expect(markdown).toContain('990,000 hints, 0 jobs, 4,999 gaps');
  expect(markdown.length).toBeLessThan(10_000);
  expect(buildReport(source, { format: 'html' }).length).toBeLessThan(100_000);
});
