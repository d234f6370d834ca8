import { expect, test } from 'vitest';
import { runCli } from '../../../support/cli.ts';
import { bossQueue, graphileQueue } from '../../../support/real-libraries.ts';

const ONLY = process.env.DOORBELL_ALL_DRILLS ? [] : ['--only', 'wake'];

async function expectWoken(db, options, source) {
  const { lines, stderr } = await runCli([
    'drill',
    db.url,
    '--allow-writes',
    '--json',
    ...ONLY,
    ...options,
    '--',
    process.execPath,
    '--input-type=module',
    '-e',
    source,
  ]);
  if (ONLY.length === 0) console.log(stderr);
  expect(JSON.parse(lines.join('') || '{}').checks?.[0], stderr).toMatchObject({ code: 'wake', status: 'pass' });
}

test('graphile-worker is woken by the bell', async () => {
  const { db } = await graphileQueue();
  await expectWoken(
    db,
    ['--profile', 'graphile-worker', '--enqueue', "SELECT id FROM graphile_worker.add_job('drill')"],
    "import { run } from 'graphile-worker'; await run({ crontab: '', taskList: { drill() {} } });",
  );
});

test('pg-boss is woken by the bell', async () => {
  const { db, boss } = await bossQueue();
  await boss.createQueue('drill', { notify: true });
  const start = (more) => `import { PgBoss } from 'pg-boss';
    const boss = new PgBoss({ connectionString: process.env.DATABASE_URL, ${more} });
    boss.on('error', console.error); await boss.start();`;
  const send = `${start('supervise: false, schedule: false')}
    console.log((await boss.insert('drill', Array.from({ length: process.env.DOORBELL_JOBS }, () => ({})), { returnId: true })).join(String.fromCharCode(10))); process.exit();`;
  await expectWoken(
    db,
    ['--profile', 'pg-boss', '--enqueue-command', `node --input-type=module -e "${send}"`],
    `${start('useListenNotify: true')} await boss.work('drill', async () => {});`,
  );
});
