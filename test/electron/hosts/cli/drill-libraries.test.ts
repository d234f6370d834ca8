// What docs/tap-and-drill.md says of the libraries. DOORBELL_ALL_DRILLS=1 checks every drill, in some minutes.
import { test } from 'vitest';
import { bossQueue, graphileQueue } from '../../../support/real-libraries.ts';
import { expectDrills } from './drills.ts';

const PATIENCE_MS = 600_000;
const chosen = (all) => (process.env.DOORBELL_ALL_DRILLS ? all : { 'claim-race': all['claim-race'], wake: all.wake });
const producer = (source) => ['--enqueue-command', `node --input-type=module -e "${source}; process.exit()"`];

test.concurrent(
  'graphile-worker leans on its poll whenever a hint is lost',
  async () => {
    const { db } = await graphileQueue();
    const addJobs = `import { makeWorkerUtils } from 'graphile-worker';
      const specs = Array.from({ length: process.env.DOORBELL_JOBS }, () => ({ identifier: 'drill', payload: {} }));
      for (const { id } of await (await makeWorkerUtils({})).addJobs(specs)) console.log(id)`;
    await expectDrills(
      db,
      "import { run } from 'graphile-worker'; await run({ crontab: '', taskList: { drill() {} } });",
      chosen({
        wake: 'pass',
        'startup-backlog': 'pass',
        'startup-race': 'warn',
        reconnect: 'warn',
        relisten: 'pass',
        drain: 'pass',
        'hint-during-drain': 'pass',
        'phantom-hint': 'pass',
        'duplicate-hint': 'pass',
        'half-open': 'warn',
        'claim-race': 'pass',
      }),
      '--profile',
      'graphile-worker',
      ...producer(addJobs),
    );
  },
  PATIENCE_MS,
);

test.concurrent(
  'pg-boss recovers its listener, and fetches once a hint',
  async () => {
    const { db, boss } = await bossQueue();
    await boss.createQueue('drill', { notify: true });
    await expectDrills(
      db,
      `import { PgBoss } from 'pg-boss';
      const boss = new PgBoss({ connectionString: process.env.DATABASE_URL, useListenNotify: true });
      boss.on('error', console.error); await boss.start(); await boss.work('drill', async () => {});`,
      chosen({
        wake: 'pass',
        'startup-backlog': 'pass',
        'startup-race': 'pass',
        reconnect: 'pass',
        relisten: 'pass',
        drain: 'warn',
        'hint-during-drain': 'pass',
        'phantom-hint': 'pass',
        'duplicate-hint': 'pass',
        'half-open': 'pass',
        'claim-race': 'pass',
      }),
      '--profile',
      'pg-boss',
      '--queue',
      'drill',
    );
  },
  PATIENCE_MS,
);
