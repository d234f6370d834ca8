import { expect, onTestFinished, test } from 'vitest';
import { DiagnosisUpdates } from '../../../../electron/hosts/workspace/frame-source.ts';
import { Tap } from '../../../../electron/tools/tap/tap.ts';
import { ringingQueue } from '../../../support/fixture.ts';
import { watching } from '../../../support/session.ts';
import { until } from '../../../support/until.ts';

test('findings and workers are sent at first and when they change, and hints do not resend them', async () => {
  const queue = await ringingQueue();
  const { session } = await watching(queue, { intervals: { sampleMs: 600_000 } });
  const updates = new DiagnosisUpdates(session);
  expect(Object.keys(updates.sinceLastFrame())).toEqual(['findings', 'workers', 'queues']);

  await queue.sql("SELECT pg_notify('bell', n::text) FROM generate_series(1, 1000) AS n");
  await until(() => session.ledger.totals.hints === 1000);
  expect(updates.sinceLastFrame()).toEqual({});

  session.markWorkers(['name=mailer']);
  expect(updates.sinceLastFrame()).toEqual({ workers: expect.objectContaining({ marks: ['name=mailer'] }) });
});

test('a listener that comes and goes through the tap is sent without waiting for a sample', async () => {
  const queue = await ringingQueue();
  const { session } = await watching(queue, { intervals: { sampleMs: 600_000 } });
  const tap = await Tap.start(session, session.target);
  onTestFinished(() => tap.close());
  const updates = new DiagnosisUpdates(session);
  const state = () => updates.sinceLastFrame().workers?.workers[0]?.state;
  updates.sinceLastFrame();

  await (await queue.connect({ port: tap.port })).query('LISTEN bell');
  expect(await until(state)).toBe('connected');
  tap.fault('cut');
  expect(await until(state)).toBe('disconnected');
});
