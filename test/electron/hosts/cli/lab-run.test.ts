import { expect, test } from 'vitest';
import { labReport } from '../../../../electron/hosts/cli/commands/lab-run.ts';
import { runCli, temporaryFolder } from '../../../support/cli.ts';

test('lab run reproduces the reference table', async () => {
  const { code, lines, stderr } = await runCli(['lab', 'run', '--json']);
  const { experiments } = JSON.parse(lines.join('\n'));
  expect(experiments.flatMap(({ failures }) => failures)).toEqual([]);
  const repeated = ['commit-delivers', 'rollback-silent', 'coalesce', 'no-fold-across-transactions', 'poll-tax'];
  const once = ['overlap', ...[1, 2, 3, 4, 5, 6, 7, 8].map((number) => `case-${number}`)];
  expect(experiments).toMatchObject([
    ...repeated.map((name) => ({ name, runs: 30, passed: 30 })),
    ...once.map((name) => ({ name, runs: 1, passed: 1 })),
  ]);
  for (const { samples, medianMs } of [experiments[4].latency.poll, experiments[4].latency.bell]) {
    const sorted = samples.toSorted((a, b) => a - b);
    expect(sorted).toHaveLength(30);
    expect(medianMs).toBeCloseTo((sorted[14] + sorted[15]) / 2, 1);
  }
  expect([code, stderr]).toEqual([0, '']);
});

test('named experiments run once each, and print a table', async () => {
  const { code, lines } = await runCli(['lab', 'run', 'Coalesce', 'case-4', 'coalesce']);
  expect(lines.slice(1, 4)).toEqual([
    expect.stringMatching(/^coalesce +30\/30/),
    expect.stringMatching(/^case-4 +1\/1/),
    '',
  ]);
  expect(code).toBe(0);
});

test('an unknown name is refused before PostgreSQL is looked for', async () => {
  const { code, lines, stderr } = await runCli(['lab', 'run', 'case-9'], { DOORBELL_PG_BIN: temporaryFolder() });
  expect(stderr).toMatch(/^There is no experiment "case-9"; choose from commit-delivers, .*case-8\.\n$/);
  expect([code, lines]).toEqual([2, []]);
});

test('the table says why a run failed', () => {
  const result = { name: 'coalesce', claim: 'Once.', runs: 30, passed: 28, failures: ['Two came.', 'Two came.'] };
  expect(labReport([result], '15.4', (_, text) => text).slice(1)).toEqual([
    'coalesce     28/30  Once.',
    '                    Failed at: Two came.',
    '',
    '1 experiment on PostgreSQL 15.4: 0 passed, 1 failed.',
  ]);
});
