import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DRILL_CODES } from '../../../../electron/tools/drill/codes.ts';
import { runCli } from '../../../support/cli.ts';
import { ringingQueue } from '../../../support/fixture.ts';

const CORRECT = readFileSync('docs/worker.js', 'utf8');
const node = (source) => [process.execPath, '--input-type=module', '-e', source];

function planted(...edits) {
  return edits.reduce((source, [right, wrong]) => {
    expect(source).toContain(right);
    return source.replace(right, wrong);
  }, CORRECT);
}

async function drill(db, source, ...options) {
  const run = await runCli([
    'drill',
    db.url,
    '--table',
    'jobs',
    '--allow-writes',
    '--json',
    ...options,
    '--',
    ...node(source),
  ]);
  return { ...run, ...JSON.parse(run.lines.join('') || '{}') };
}

test('the worker in the docs passes every drill', async () => {
  const db = await ringingQueue();
  const { code, checks, jobs, stderr } = await drill(db, CORRECT);
  expect(
    checks?.map(({ code, status }) => [code, status]),
    stderr,
  ).toEqual(DRILL_CODES.map((code) => [code, 'pass']));
  expect(code).toBe(0);
  expect(jobs).toEqual((await db.sql('SELECT id FROM jobs ORDER BY id')).map(({ id }) => id));
});

const LISTEN = "await listener.query('LISTEN bell');";
const RESCAN = '    wake();\n';
const DEAF = [".on('notification', wake)", ''];
const once = (statement) => `if (!globalThis.began) { globalThis.began = true; ${statement} }\n`;
const BUGS = {
  wake: [DEAF],
  'startup-backlog': [[RESCAN, '']],
  'startup-race': [
    [RESCAN, ''],
    [LISTEN, `await wake(); ${LISTEN}`],
  ],
  reconnect: [[RESCAN, once('wake();')]],
  relisten: [[LISTEN, once(LISTEN)]],
  drain: [['while (await runNext());', 'await runNext();']],
  'hint-during-drain': [['wanted = true;\n  if (draining) return;', 'if (draining) return;\n  wanted = true;']],
  'phantom-hint': [
    ["'notification', wake", "'notification', async () => { if (!(await runNext())) throw new Error('no job'); }"],
  ],
  'duplicate-hint': [
    [
      "'notification', wake",
      `'notification', () => pool.query(CLAIM.replace("state = 'ready' AND", '')).then(({ rows }) => pool.query(FINISH, [rows[0].id, 'done']))`,
    ],
  ],
  'half-open': [["await listener.query('SELECT 1');", ';']],
};

test.each(DRILL_CODES)('a worker with the bug for %s fails it', async (only) => {
  const { code, checks, left, stderr } = await drill(
    await ringingQueue(),
    planted(...BUGS[only]),
    '--only',
    only,
    '--deadline',
    '2s',
    '--heartbeat',
    only === 'half-open' ? '11s' : '1s',
  );
  expect(checks, stderr).toMatchObject([{ code: only, status: 'fail' }]);
  expect(checks[0].summary).toMatch(
    { 'phantom-hint': /exited/, 'duplicate-hint': /written again/ }[only] ?? /still waited/,
  );
  expect([code, left]).toEqual([1, []]);
});

test('a job that only a poll rescued is a warning', async () => {
  const { code, checks } = await drill(await ringingQueue(), planted(DEAF, ['60_000', '3_000']), '--only', 'wake');
  expect([code, checks]).toMatchObject([0, [{ status: 'warn', summary: expect.stringContaining('only by a poll') }]]);
});

test('a worker that exits is reported with its last words', async () => {
  const { code, checks } = await drill(await ringingQueue(), "console.error('no config'); process.exit(3)");
  expect(code).toBe(1);
  expect(checks[0]).toMatchObject({ summary: 'The worker exited with status 3.', evidence: ['stderr: no config'] });
  expect(checks.filter(({ status }) => status === 'pass')).toEqual([]);
});

test("others' ready jobs are run only on request, and nothing is run unarmed", async () => {
  const db = await ringingQueue();
  await db.enqueue();
  expect(await runCli(['drill', db.url, '--', ...node(CORRECT)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--allow-writes'),
  });
  expect(await drill(db, CORRECT)).toMatchObject({ code: 2, stderr: expect.stringContaining('--drain-existing') });
  expect(await db.sql('SELECT state FROM jobs')).toEqual([{ state: 'ready' }]);
  expect(await drill(db, CORRECT, '--drain-existing', '--only', 'wake')).toMatchObject({ code: 0, jobs: ['2'] });
});
