import { test } from 'vitest';
import { relayTo } from '../support/relay.ts';
import { createQueue, expect, windowOpener } from '../support/window.ts';

const { watch } = windowOpener();

test('a hint and its row, then a hint already observed, then a hint without a row', async () => {
  const queue = await createQueue();
  const { hints, rows, actions, panel, status, tab } = await watch(queue.url);
  await expect(status).toContainText('read-only');
  await expect(tab('Lab')).toHaveCount(0);
  await expect(hints.region).toContainText('Listening, and quiet');
  await expect(rows.region).toContainText('No jobs found');

  await queue.enqueue();
  await expect(hints.entries).toHaveText([/bell1new-rows$/]);
  await expect(rows.entries).toHaveText([/^1ready.*\d s.*named$/]);
  await expect(actions.entries).toHaveText([/^1claim/]);

  await queue.sql(`NOTIFY bell, '1'`);
  await expect(hints.entries.nth(1)).toHaveText(/bell1already-observed$/);
  await queue.sql(`NOTIFY bell, '999'`);
  await expect(hints.entries.nth(2)).toHaveText(/bell999nothing-found$/);
  await expect(hints.count).toHaveText('3');
  await expect(rows.entries).toHaveCount(1);
  await expect(actions.entries).toHaveCount(1);

  await rows.entries.click();
  await expect(hints.related).toHaveCount(2);
  await expect(actions.related).toHaveCount(1);
  await expect(panel.getByRole('listitem')).toHaveCount(5);
  const inspection = panel.getByRole('listitem', { name: 'inspection' });
  await inspection.getByRole('button', { name: 'SQL' }).click();
  await expect(inspection).toContainText(/select/i);
});

test('three rows under one hint', async () => {
  const queue = await createQueue();
  const { hints, rows, actions } = await watch(queue.url, 'opaque');
  await queue.sql(`INSERT INTO jobs (payload) VALUES ('1'), ('2'), ('3'); NOTIFY bell`);
  await expect(rows.entries).toHaveText([/covered$/, /covered$/, /covered$/]);
  await expect(hints.entries).toHaveCount(1);
  await hints.entries.click();
  await expect(rows.related).toHaveCount(3);
  await expect(actions.related).toHaveCount(3);
});

test('jobs committed while the listener was cut are in-gap, and no hint is invented', async () => {
  const queue = await createQueue();
  const { relay, url } = await relayTo(queue);
  const { hints, rows, actions, phase, status } = await watch(url);
  relay.refuse();
  relay.cut();
  await expect(status).toContainText('Listener lost');
  await expect(hints.region).not.toContainText('Listening');
  await queue.enqueue(2);
  relay.restore();

  await expect(phase).toHaveText('listening');
  await expect(status.getByRole('alert')).toHaveCount(0);
  await expect(rows.entries).toHaveText([/^1ready.*in-gap$/, /^2ready.*in-gap$/]);
  for (const column of [hints, rows, actions]) await expect(column.gaps).toHaveText([/^gap[\d:.]+ – [\d:.]+/]);
  await queue.enqueue();
  await expect(hints.entries).toHaveText([/bell3/]);
  await expect(hints.count).toHaveText('1');
});

test('a dropped table is a failed inspection, never an empty queue', async () => {
  const queue = await createQueue();
  const { rows, status, button } = await watch(queue.url);
  await queue.sql('DROP TABLE jobs');
  await button('Inspect now').click();
  await expect(status.getByRole('alert')).toContainText(/Inspection failed.*jobs/);
  await expect(rows.region).toContainText('The table could not be read');
});

test('a revoked privilege leaves inspect as the only action', async () => {
  const queue = await createQueue();
  const role = await queue.createRole('GRANT SELECT, UPDATE ON jobs TO %ROLE%');
  await queue.enqueue();
  const { rows, actions, status, button } = await watch(role.url);
  await expect(actions.entries).toHaveText([/^1claim/]);
  await queue.sql(`REVOKE ALL ON jobs FROM ${role.name}`);
  await button('Inspect now').click();
  await expect(status.getByRole('alert')).toContainText('Inspection denied');
  await expect(actions.entries).toHaveText([/^1inspect/]);
  await expect(rows.region).toContainText('as last read');
});

test('markup in a payload stays text, and big numbers stay exact', async () => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const queue = await createQueue();
  const { page, hints, rows, panel, button } = await watch(queue.url);
  await queue.sql('INSERT INTO jobs (id, payload) VALUES (9007199254740993, $1)', [
    `{"cents": 12345678901234567890.10, "note": "${markup}"}`,
  ]);
  await queue.sql(`SELECT pg_notify('bell', $1)`, [markup]);

  await expect(hints.entries).toContainText([markup]);
  await hints.entries.click();
  await expect(panel.getByRole('figure')).toHaveText(markup);
  await expect(page.locator('img, b')).toHaveCount(0);

  await rows.entries.click();
  await expect(panel.getByRole('figure')).toContainText('"id": 9007199254740993,');
  await expect(panel.getByRole('figure')).toContainText('"cents": 12345678901234567890.10');
  await expect(page.locator('img, b')).toHaveCount(0);
  await button('Copy the job').click();
  await expect(button('Copied')).toBeVisible();
  expect(await page.evaluate('navigator.clipboard.readText()')).toContain('12345678901234567890.10');
});

test('channels are added and dropped while running', async () => {
  const queue = await createQueue();
  const { page, hints, status, button } = await watch(queue.url);
  const field = page.getByLabel('Add a channel');
  await field.fill('x'.repeat(64));
  await field.press('Enter');
  await expect(status.getByRole('alert')).toContainText('63');

  await field.fill('Second Bell');
  await field.press('Enter');
  await expect(button('Drop channel Second Bell')).toBeVisible();
  await button('Drop channel bell').click();
  await expect(button('Drop channel bell')).toHaveCount(0);
  await queue.sql(`NOTIFY bell, 'unheard'; NOTIFY "Second Bell", 'heard'`);
  await expect(hints.entries).toHaveText([/Second Bellheard/]);
});
