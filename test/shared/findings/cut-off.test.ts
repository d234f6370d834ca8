import { describe, expect, test } from 'vitest';
import { byCode, CLAIM, ringingQueue } from '../../support/fixture.ts';
import { relayTo } from '../../support/relay.ts';
import { watching } from '../../support/session.ts';
import { until } from '../../support/until.ts';

/** A listener that keeps a heartbeat and claims nothing, once Doorbell has seen it do so. */
async function beatingListener() {
  const db = await ringingQueue();
  const { relay, target } = await relayTo(db);
  const watch = await watching(db, { rhythm: { sampleMs: 100 } });
  const life = () => watch.session.diagnosis.workers.connected[0]?.lives.at(-1);
  async function listen() {
    const client = await db.connect(target);
    await client.query('LISTEN bell');
    await until(() => life()?.latest.pid === client.processID);
    void until(() => client.query('SELECT 1').then(() => false), 60_000).catch(() => {});
    await until(() => life().heartbeats >= 3);
  }
  await listen();
  return { db, relay, watch, listen };
}

const LAPSES = {
  'hint-ignored': ({ db }) => db.enqueue(),
  async 'one-claim-per-hint'({ db }) {
    await db.enqueue(3);
    await db.sql(`${CLAIM}; UPDATE jobs SET state = 'done', finished_at = now() WHERE state = 'running'`);
  },
  async 'missed-in-worker-gap'({ db, relay, watch, listen }) {
    relay.cut();
    await until(() => watch.session.diagnosis.workers.connected.length === 0);
    await watch.row((await db.enqueue())[0]);
    await listen();
  },
};

describe.each(Object.entries(LAPSES))('%s', (code, lapse) => {
  test('is raised against a worker whose heartbeat goes on', async () => {
    const scene = await beatingListener();
    await lapse(scene);
    expect(await until(() => scene.watch.changes('finding')[0])).toMatchObject({ code });
  });

  test('is unknown when a black hole has stopped the heartbeat', async () => {
    const scene = await beatingListener();
    await lapse(scene);
    scene.relay.blackHole();
    const checks = byCode(await scene.watch.session.doctor(3000));
    expect(checks[code]).toMatchObject({ status: 'unknown', summary: expect.stringContaining('cut off') });
    expect(scene.watch.changes('finding')).toEqual([]);
  });
});
