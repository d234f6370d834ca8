import { makeWorkerUtils } from 'graphile-worker';
import { PgBoss } from 'pg-boss';
import { expect, onTestFinished, test } from 'vitest';
import { JobBrowser } from '../../../../electron/engine/browse/job-browser.ts';
import { openQueue } from '../../../../electron/engine/discovery/open-queue.ts';
import { createDatabase } from '../../../support/database.ts';

const MAILS = [{ to: 'Ada' }, { to: 'Grace' }, { to: 'Edsger' }];

const ENQUEUE = {
  async 'pg-boss'(connectionString) {
    const boss = await new PgBoss({ connectionString, supervise: false, schedule: false }).start();
    await boss.createQueue('mail');
    for (const mail of MAILS) await boss.send('mail', mail);
    await boss.stop({ graceful: false });
  },
  async 'graphile-worker'(connectionString) {
    const utils = await makeWorkerUtils({ connectionString });
    await utils.migrate();
    for (const mail of MAILS) await utils.addJob('send', mail, { queueName: 'mail' });
    await utils.release();
  },
};

test.each(Object.keys(ENQUEUE))('browses what %s enqueued', async (name) => {
  const db = await createDatabase();
  await ENQUEUE[name](db.url);
  const browser = new JobBrowser(db.target);
  onTestFinished(() => browser.close());
  const { profile } = await openQueue(browser.query, { profile: name, channels: [] });
  const list = async (filter) => (await browser.page(profile, { filter, limit: 50 })).jobs;

  const waiting = await list({ state: 'ready', queue: 'mail' });
  const jobs = waiting.map((job) => ({ ...job, waitMs: expect.any(Number) }));
  expect(jobs.map(({ value }) => JSON.parse(value))).toEqual(MAILS.toReversed());
  expect(await list({ search: 'GRACE' })).toEqual([jobs[1]]);
  expect(await list({ search: jobs[2].id })).toEqual([jobs[2]]);
  expect(await browser.detail(profile, jobs[0].id)).toEqual(jobs[0]);
  expect((await browser.overview(profile)).queues).toMatchObject([
    { queue: 'mail', ready: { value: 3, kind: 'exact' } },
  ]);
});
