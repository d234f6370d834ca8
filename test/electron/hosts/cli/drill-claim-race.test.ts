// DOORBELL_ALL_DRILLS=1 runs each of the first three twenty times.
import { expect, test } from 'vitest';
import { freePort } from '../../../../electron/tools/lab/server-process.ts';
import { ringingQueue } from '../../../support/fixture.ts';
import { CORRECT, claiming, edited, expectDrills, GUARDED, UNGUARDED } from './drills.ts';

const RUNS = process.env.DOORBELL_ALL_DRILLS ? 20 : 1;
const selectThenUpdate = (lock, [begin, commit] = ['BEGIN', 'COMMIT']) =>
  claiming(`const client = await pool.connect();
    await client.query('${begin}');
    const [job] = (await client.query("SELECT id FROM jobs WHERE state = 'ready' LIMIT 1 ${lock}")).rows;
    if (job) await client.query(FINISH, [job.id, 'done']);
    await client.query('${commit}');
    client.release();
    return job;`);

test.each([
  ['SKIP LOCKED', 'pass', CORRECT, RUNS],
  ['a SELECT and a guarded UPDATE', 'pass', edited(GUARDED), RUNS],
  ['a SELECT and an unguarded UPDATE', 'fail', edited(UNGUARDED), RUNS],
  ['FOR UPDATE alone', 'pass', edited(selectThenUpdate('FOR UPDATE')), 1],
  ['SKIP LOCKED outside a transaction', 'fail', edited(selectThenUpdate('FOR UPDATE SKIP LOCKED', ['', ''])), 1],
  ['an UPDATE whose subquery takes no lock', 'fail', edited([' FOR UPDATE SKIP LOCKED', '']), 1],
  ['the same with a guard', 'pass', edited([' FOR UPDATE SKIP LOCKED)', ") AND state = 'ready'"]), 1],
])(
  'a claim by %s is a %s',
  async (_, status, worker, runs) => {
    const db = await ringingQueue();
    for (let run = 0; run < runs; run++) await expectDrills(db, worker, { 'claim-race': status });
  },
  RUNS * 60_000,
);

test('a second copy whose port is taken is no failure', async () => {
  const serving = `(await import('node:net')).createServer().listen(${await freePort()}, '127.0.0.1');${edited(UNGUARDED)}`;
  const { code, checks } = await expectDrills(await ringingQueue(), serving, { 'claim-race': 'unknown' });
  expect([code, checks[0].evidence.join()]).toEqual([0, expect.stringContaining('EADDRINUSE')]);
});
