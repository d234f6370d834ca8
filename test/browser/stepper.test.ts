import { readFile } from 'node:fs/promises';
import { test } from 'vitest';
import { ringingQueue, startWorker } from '../support/fixture.ts';
import { relayTo } from '../support/relay.ts';
import { createQueue, expect, windowOpener } from '../support/window.ts';
import { audit } from './audit.ts';

const { watch } = windowOpener();

async function stepping(url, { armed = true, payload = 'id' } = {}) {
  const window = await watch(url, payload);
  const { page } = window;
  await page.setViewportSize({ width: 1024, height: 700 });
  const arming = page.getByRole('switch', { name: 'Arm writes' });
  if (armed) {
    await arming.click();
    await expect(arming).toHaveText('writes armed');
  }
  await window.tab('Stepper').click();
  const log = page.getByRole('region', { name: 'Run', exact: true }).getByRole('listitem');
  function actor(name) {
    const region = page.getByRole('region', { name, exact: true });
    const button = (step) => region.getByRole('button', { name: step, exact: true });
    return {
      region,
      button,
      transaction: region.getByRole('status', { name: 'Transaction' }),
      last: region.getByRole('status', { name: 'Last step' }),
      preview: region.getByRole('note', { name: 'Before it runs' }),
      async take(...steps) {
        for (const step of steps) {
          const before = await log.count();
          await button(step).click();
          await expect(log.nth(before)).toBeAttached();
        }
      },
    };
  }
  const notices = page.getByRole('region', { name: 'Notices' });
  const [P, A, B] = ['Producer P', 'Worker A', 'Worker B'].map(actor);
  return { ...window, arming, log, notices, dialog: page.getByRole('dialog'), P, A, B };
}

const statuses = async (queue) => (await queue.sql('SELECT status FROM jobs ORDER BY id')).map((row) => row.status);
const unlocked = async (queue) =>
  (await queue.sql('SELECT id FROM jobs ORDER BY id FOR UPDATE SKIP LOCKED')).map((row) => row.id);

test('A holds job 1 while B skips it and takes job 2, and disarming lets both go', async () => {
  const queue = await ringingQueue();
  const { page, arming, rows, button, P, A, B } = await stepping(queue.url, { payload: 'opaque' });
  await P.take('insert', 'insert', 'commit');
  await expect(P.transaction).toContainText('committed');
  await expect(rows.entries).toHaveCount(2);

  await A.button('claim').focus();
  await expect(A.preview).toContainText('SKIP LOCKED');
  await A.take('claim');
  await expect(A.region).toContainText('holdsjob 1');
  await expect(A.transaction).toHaveText(/^open.*\d+ s left/);
  await B.take('claim');
  await expect(B.region).toContainText('holdsjob 2');
  await expect(B.last).toContainText('Skipped 1, held by A');
  await expect(rows.entries.nth(1)).toBeInViewport({ ratio: 1 });
  expect(await unlocked(queue)).toEqual([]);

  const [download] = await Promise.all([page.waitForEvent('download'), button('Save as script').click()]);
  expect(await readFile(await download.path(), 'utf8')).toMatch(/P insert\nP insert\nP commit\nA claim.*\nB claim/);

  await arming.click();
  await expect(arming).toHaveText('read-only');
  await expect.poll(() => unlocked(queue)).toEqual(['1', '2']);
  expect(await queue.sql('SELECT DISTINCT state FROM jobs')).toEqual([{ state: 'ready' }]);
});

test('unarmed, the controls say how to arm, and the engine refuses a request sent past them', async () => {
  const queue = await createQueue();
  await queue.enqueue();
  const { page, actions, notices, log, host, A } = await stepping(queue.url, { armed: false });
  await expect(A.button('claim')).toBeDisabled();
  await A.button('drain').focus();
  await expect(A.preview).toContainText(/drain is not permitted.*arm/i);
  await actions.entries.click();
  await page.keyboard.press('c');
  await expect(notices).toContainText(/Nothing was run.*read-only switch/);
  await expect(log).toHaveCount(0);

  const token = /[\w-]+$/.exec(host.url)[0];
  const reply = await page.evaluate(async (token) => {
    const socket = new WebSocket(`ws://${location.host}/socket`);
    const answer = (message, type) =>
      new Promise((resolve) => {
        socket.onmessage = ({ data }) => JSON.parse(data).type === type && resolve(JSON.parse(data).reply);
        socket.send(JSON.stringify(message));
      });
    await new Promise((resolve) => socket.addEventListener('open', resolve));
    await answer({ token }, 'welcome');
    const { sessionId } = (await answer({ id: 1, name: 'app.state', input: {} }, 'reply')).value.sessions[0];
    return answer({ id: 2, name: 'stepper.run', input: { sessionId, step: { actor: 'A', step: 'claim' } } }, 'reply');
  }, token);
  expect(reply.value).toMatchObject({ outcome: 'refused', sql: [], message: expect.stringMatching(/arm/i) });
  await expect(log).toHaveText([/refused/]);
  expect(await unlocked(queue)).toEqual(['1']);
  expect(await statuses(queue)).toEqual(['pending']);
});

test('a job claimed from the third column is completed only after a confirmation and a commit', async () => {
  const queue = await ringingQueue();
  await queue.sql(`INSERT INTO jobs (body) VALUES ('first'), ('<b>second</b>')`);
  const { page, actions, dialog, A } = await stepping(queue.url, { payload: 'opaque' });
  await actions.entries.first().click();
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('c');
  await expect(A.region).toContainText('holdsjob 2');

  await A.button('complete').click();
  await expect(dialog).toContainText(/ready.*<b>second<\/b>|<b>second<\/b>.*ready/s);
  await page.keyboard.press('Escape');
  await expect(dialog).toHaveCount(0);
  await A.button('complete').click();
  await dialog.getByRole('button', { name: 'Yes, complete' }).click();
  await expect(A.last).toHaveText(/^completeok/);
  const state = async () => (await queue.sql('SELECT state FROM jobs WHERE id = 2'))[0].state;
  expect(await state()).toBe('ready');
  await A.take('commit');
  expect(await state()).toBe('done');
});

test('the third column releases an expired lease, retries, rings and sends a custom hint', async () => {
  const queue = await ringingQueue();
  await queue.sql(
    `INSERT INTO jobs (state, lease_until) VALUES ('running', now() - '1 hour'::interval), ('ready', null)`,
  );
  const { actions, rows, hints, button, dialog, log, P, A, B } = await stepping(queue.url, { payload: 'opaque' });
  await expect(rows.entries).toHaveCount(2);
  await queue.sql(`UPDATE jobs SET state = 'failed' WHERE id = 2`);
  await button('Inspect now').click();
  await actions.entries.filter({ hasText: /^1release/ }).click();
  await button('Release').click();
  await expect(A.last).toHaveText(/^releaseok/);
  await rows.entries.filter({ hasText: /^2failed/ }).click();
  await button('Retry').click();
  await B.take('commit');
  await A.take('commit');
  expect(await queue.sql('SELECT DISTINCT state FROM jobs')).toEqual([{ state: 'ready' }]);

  await button('Ring').click();
  await expect(P.last).toHaveText(/^notifyok/);
  await button('Hint…').click();
  await dialog.getByLabel('Payload').fill(`it's "mine"`);
  await dialog.getByRole('button', { name: 'Run notify' }).click();
  await expect(log.last()).toContainText('mine');
  await P.take('commit');
  await expect(hints.entries.last()).toContainText(`it's "mine"`);
});

test('insert asks for the columns that need a value, and own SQL is checked and then stepped', async () => {
  const queue = await createQueue();
  await queue.sql('ALTER TABLE jobs ADD tenant int NOT NULL');
  const { button, dialog, P } = await stepping(queue.url);
  await P.button('insert').click();
  await dialog.getByLabel('tenant').fill('42');
  await dialog.getByLabel('tenant').press('Enter');
  await expect(P.last).toHaveText(/^insertok/);

  await button('Own SQL…').click();
  await dialog.getByLabel('Enqueue').fill('COMMIT');
  await button('Use this SQL').click();
  await expect(dialog.getByRole('alert')).toBeVisible();
  await dialog.getByLabel('Enqueue').fill('INSERT INTO jobs (tenant) VALUES (7) RETURNING id');
  await button('Use this SQL').click();
  await expect(dialog).toHaveCount(0);
  await P.take('insert', 'commit');
  expect(await queue.sql('SELECT tenant FROM jobs ORDER BY id')).toEqual([{ tenant: 42 }, { tenant: 7 }]);
});

test('beside a live worker, a job can be inserted without ringing', async () => {
  const queue = await ringingQueue();
  const worker = await startWorker(queue);
  await worker.idle();
  const { notices, P, A } = await stepping(queue.url, { payload: 'opaque' });
  await notices.getByRole('button', { name: /without ringing/i }).click();
  await expect(P.last).toHaveText(/^insertok/);
  await P.take('commit');
  await A.take('claim');
  await expect(A.region).toContainText('holdsjob 1');
  await A.take('rollback');
  await notices.getByRole('button', { name: /ring.*again/i }).click();
  await expect.poll(() => worker.done).toEqual(['1']);
  await expect(notices).not.toContainText('no hint');
});

test('a commit whose answer is lost shows as unknown until the server says that it committed', async () => {
  const queue = await createQueue();
  const { relay, url } = await relayTo(queue);
  const { page, tab, log, P } = await stepping(url);
  await P.take('insert');
  relay.dropReplies();
  await P.button('commit').click();
  await expect.poll(() => statuses(queue)).toEqual(['pending']);
  relay.refuse();
  await expect(P.transaction).toContainText('unknown');
  await expect(tab('Stepper')).toContainText('unknown');
  await expect(P.button('commit')).toBeDisabled();

  relay.restore();
  await expect(P.transaction).toContainText('committed');
  await page.reload();
  await tab('Stepper').click();
  await expect(log).toHaveText([/^P insertok/, /^P commitunknown/, /^P resolvecommitted/]);
  expect(await statuses(queue)).toEqual(['pending']);
});

test('a worker shows its channels and the hints it heard, and a bad value stays in its form', async () => {
  const queue = await createQueue();
  const { dialog, log, P, A } = await stepping(queue.url);
  await A.take('listen', 'commit');
  await queue.enqueue();
  await expect(A.region).toContainText('listensbellheard1: bell 1');
  await A.button('job…').click();
  await dialog.getByLabel('Job').fill('1');
  await dialog.getByRole('button', { name: 'Run claim' }).click();
  await expect(A.region).toContainText('locksrow 1');
  await A.take('extend');
  await expect(log.last()).toHaveText(/^A extendok/);

  await P.button('insert…').click();
  await dialog.getByLabel('payload').fill('not json');
  await dialog.getByRole('button', { name: 'Run insert' }).click();
  await expect(dialog.getByRole('alert')).toContainText('invalid input syntax for type json');
  await expect(dialog.getByLabel('payload')).toHaveValue('not json');
  await dialog.getByLabel('payload').fill('{}');
  await dialog.getByRole('button', { name: 'Run insert' }).click();
  await expect(P.last).toHaveText(/^insertok/);
  await expect(dialog).toHaveCount(0);
});

test('a double click claims one job, and drain says how many it would complete', async () => {
  const queue = await ringingQueue();
  await queue.enqueue(300);
  const { dialog, log, A } = await stepping(queue.url, { payload: 'opaque' });
  await A.button('claim').dblclick({ delay: 150 });
  await A.take('drain');
  await expect(dialog).toContainText('The first 20 of 299 jobs');
  await expect(dialog.getByRole('button', { name: 'Yes, complete 299 jobs' })).toBeVisible();
  await expect(log).toHaveText([/^A claim/, /^A drain/]);
});

test('from the list of jobs, ticked jobs are cancelled, all failed ones retried, and a young one released', async () => {
  const queue = await ringingQueue();
  await queue.sql(`INSERT INTO jobs (state) SELECT 'failed' FROM generate_series(1, 1500)`);
  await queue.enqueue(4);
  await queue.sql(`INSERT INTO jobs (state, claimed_at) VALUES ('running', now() - interval '5 minutes')`);
  const states = () => queue.sql('SELECT state, count(*)::int FROM jobs GROUP BY 1 ORDER BY 1');
  const { page, button, dialog, A } = await stepping(queue.url, { armed: false, payload: 'opaque' });
  const press = (name) => dialog.getByRole('button', { name, exact: true }).click();
  await page.keyboard.press('j');
  await page.getByLabel('Select job 1504').click();
  await page.getByLabel('Select job 1502').click({ modifiers: ['Shift'] });
  await button('Cancel jobs…').click();
  await expect(dialog).toContainText(/3 jobs to cancel.*UPDATE/s);
  await expect(dialog.getByRole('button', { name: 'Cancel 3 jobs' })).toBeDisabled();
  await audit(page, 'bulk-plan');
  await press('Arm writes');
  await press('Cancel 3 jobs');
  await expect(dialog).toContainText('3 jobs were cancelled.');
  await press('Close');

  await button('Retry…').click();
  await expect(dialog.getByLabel('All failed jobs')).toBeChecked();
  await queue.sql(`CREATE TABLE pace AS SELECT 1.0 AS seconds;
    CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(seconds) FROM pace; RETURN NULL; END $$;
    CREATE TRIGGER slowly AFTER UPDATE ON jobs EXECUTE FUNCTION slowly()`);
  await press('Retry 1,500 jobs');
  await expect(dialog).toContainText('of 1,500 jobs. Stopping keeps what is done.');
  await audit(page, 'bulk-progress');
  await queue.sql('DELETE FROM pace');
  await expect(dialog).toContainText('1,500 jobs were retried.');
  await audit(page, 'bulk-result');
  await press('Close');

  for (const _ of ['all', 'none']) await page.getByLabel('Select this page').click();
  await page.getByLabel('Select job 1505').click();
  await button('Release…').click();
  await expect(dialog).toContainText('There is no job to release.');
  await press('Release it anyway, in the stepper…');
  await expect(dialog).toContainText(/running for 5 min.*runs it twice/);
  await press('Yes, release');
  await expect(A.last).toContainText('state running → ready');
  await A.take('commit');
  expect(await states()).toEqual([
    { state: 'cancelled', count: 3 },
    { state: 'ready', count: 1502 },
  ]);
});
