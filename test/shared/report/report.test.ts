import { expect, test } from 'vitest';
import { SessionState } from '../../../shared/diagnosis/session-state.ts';
import { toHtml } from '../../../shared/report/html.ts';
import { toMarkdown } from '../../../shared/report/markdown.ts';
import { redactedWording } from '../../../shared/report/redactor.ts';
import { buildReport } from '../../../shared/report/report.ts';

const info = { address: 'db:5432', database: 'shop', role: 'app', serverVersion: '17', security: { tunnel: null } };

const KNOWN = [
  ['address', 'db'],
  ['role', 'app'],
];
const revealedError = (text) => redactedWording({ errors: true }, KNOWN).name('error', text);

test('a name keeps its pseudonym, and a text key is a value', () => {
  const { name, job } = redactedWording({}, KNOWN);
  expect(['worker', 'app', 'worker'].map((role) => name('role', role))).toEqual(['role 1', 'role 2', 'role 1']);
  expect([name('application', 'worker'), name('queue', 'mail'), name('error', 'no route')]).toEqual([
    'application 1',
    'mail',
    '[error 1]',
  ]);
  expect(['41', 'welcome:ann@example.com'].map(job)).toEqual(['41', 'key 1']);
  expect(redactedWording({ values: true }, []).job('welcome:ann')).toBe('welcome:ann');
});

test('revealed errors still hide names and addresses', () => {
  expect(revealedError('db (10.1.2.3) refused app')).toBe('host 1 (host 2) refused role 1');
});

test.each([
  ['getaddrinfo ENOTFOUND direct.db.internal', 'getaddrinfo ENOTFOUND host 1'],
  ['db.corp:5432: refused; spare:5433: refused', 'host 1:5432: refused; host 2:5433: refused'],
  ['connect ETIMEDOUT fd00::5 and [2001:db8::7]:5432', 'connect ETIMEDOUT host 1 and [host 2]:5432'],
  ['j.id::date is wrong at 2027-01-04T10:20:30', 'j.id::date is wrong at 2027-01-04T10:20:30'],
])('a host that only the error %j names is hidden too', (error, redacted) => {
  expect(revealedError(error)).toBe(redacted);
});

test('a report says what Doorbell could not see, and reveals no values that were never recorded', () => {
  const source = { state: new SessionState(), info, endedAt: 1, values: false };
  const text = buildReport(source, { format: 'markdown', reveal: { values: true } });
  expect(text).toContain('No table was watched');
  expect(text).toContain('**Other connections:** not listed');
  expect(text).not.toContain('Not redacted');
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
  const state = new SessionState();
  for (let seq = 1; seq <= 1_000_000; seq++) {
    const fact = [
      { type: 'registered', registration: seq, pid: 1, channels: ['bell'] },
      { type: 'phase', phase: 'lost', reason: 'reset' },
    ][seq % 200] ?? { type: 'hint', channel: 'bell', payload: 'p', pid: 2, key: null };
    state.apply({ ...fact, seq, at: seq * 30 });
  }
  const source = { state, info, endedAt: 30_000_000 };
  const markdown = buildReport(source, { format: 'markdown', reveal: { values: true } });
  expect(markdown).toContain('990,000 hints, 0 jobs, 4,999 gaps');
  expect(markdown.length).toBeLessThan(10_000);
  expect(buildReport(source, { format: 'html' }).length).toBeLessThan(100_000);
});
