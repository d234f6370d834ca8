import { onTestFinished, test } from 'vitest';
import { relayTo } from '../support/relay.ts';
import { createTlsCluster } from '../support/tls.ts';
import { createQueue, expect, serveWindow, windowOpener } from '../support/window.ts';

const { open, watch } = windowOpener();

test('the form names each mistake, keeps what was typed, and then connects', async () => {
  const queue = await createQueue();
  const host = await serveWindow([], { DATABASE_URL: queue.url });
  const { page, phase, status, button } = await open(host.url);
  const { password = '' } = queue.target;
  await expect(page.getByRole('form')).toContainText(queue.name);
  await expect(page.getByRole('form')).not.toContainText(password);

  await page.getByLabel('Connection string').fill(` ${queue.url.replace(`:${password}`, '')} `);
  await page.getByLabel('Password', { exact: true }).fill('wrong');
  await page.getByLabel('Job table').fill('jbos');
  await page.getByLabel('Channels').fill('bell, other');
  await button('Connect').click();
  await expect(page.getByRole('alert')).toContainText(/password/i);

  await page.getByLabel('Password', { exact: true }).fill(password);
  await button('Connect').click();
  await expect(page.getByRole('alert')).toContainText('jbos');

  await page.getByLabel('Job table').fill('jobs');
  await button('Connect').click();
  await expect(phase).toHaveText('listening');
  await expect(status.locator('.chip')).toHaveText(['bell', 'other']);

  await button('Close session').click();
  await page.getByLabel('Use the environment’s database').check();
  await page.getByLabel('Job table').fill('jobs');
  await page.getByLabel('Channels').fill('bell');
  await button('Connect').click();
  await expect(status).toContainText(queue.name);
});

test('a session keeps capturing behind another tab', async () => {
  const queue = await createQueue();
  const { page, rows } = await watch(queue.url);
  const tabs = page.getByRole('tablist', { name: 'Sessions' }).getByRole('tab');
  await tabs.last().click();
  await queue.enqueue(2);
  await tabs.first().click();
  await expect(rows.entries).toHaveText([/named$/, /named$/]);
});

test('the page says when its token is wrong, and when Doorbell has exited', async () => {
  const { page, host } = await watch((await createQueue()).url);
  const stranger = await open(`${new URL(host.url).origin}/#token=wrong`);
  await expect(stranger.page.getByRole('main')).toContainText('did not accept this address');
  await host.stop();
  await expect(page.getByRole('main')).toContainText('Doorbell has exited');
});

test('the status strip says how far an encrypted connection is verified', async () => {
  const { cluster, authority } = await createTlsCluster();
  onTestFinished(() => cluster.remove());
  const { port, user, password, database } = cluster.target();
  const { page, status, button } = await open((await serveWindow(['--channel', 'bell'])).url);
  for (const [tls, words] of [
    ['sslmode=require', 'encrypted, not verified'],
    [`sslmode=verify-ca&sslrootcert=${authority.rootCert}`, 'encrypted, CA verified'],
    [`sslmode=verify-full&sslrootcert=${authority.rootCert}`, 'encrypted, verified'],
  ]) {
    await page
      .getByLabel('Connection string')
      .fill(`postgres://${user}:${password}@localhost:${port}/${database}?${tls}`);
    await button('Connect').click();
    await expect(status).toContainText(words);
    await button('Close session').click();
  }
});

test('with channels but no table the table is found, by Test too, and a test that waits does not hold up Connect', async () => {
  const queue = await createQueue();
  const { relay, url } = await relayTo(queue);
  const { page, button, status } = await open((await serveWindow([], { PGDATABASE: 'unused' })).url);
  await page.getByLabel('Connection string').fill(url);
  await page.getByLabel('Channels').fill('other');
  await button('Test connection').click();
  await expect(page.getByRole('list', { name: 'Stages' })).toContainText('passedQueuepublic.jobs');
  await expect(button('Test connection')).toBeVisible();

  relay.dropReplies();
  await button('Test connection').click();
  await page.getByLabel('Connection string').fill(queue.url);
  await expect(button('Testing…')).toBeVisible();
  await button('Connect').click();
  await expect(status).toContainText('public.jobs');
  await expect(status.locator('.chip')).toHaveText(['other']);
});

test('tabs differ and show arming, a reload keeps the place, and Close takes one session and asks first', async () => {
  const queue = await createQueue();
  await queue.sql('CREATE TABLE mail (LIKE jobs INCLUDING ALL)');
  await queue.enqueue();
  const { page, button, tab, phase, panel } = await watch(queue.url);
  const tabs = page.getByRole('tablist', { name: 'Sessions' }).getByRole('tab');
  const filter = page.getByRole('searchbox', { name: 'Filter' });
  for (const table of ['jobs', 'mail']) {
    await tab('New session').click();
    await page.getByLabel('Connection string').fill(queue.url);
    await page.getByLabel('Job table').fill(table);
    await button('Connect').click();
    await expect(phase).toHaveText('listening');
  }
  await page.getByRole('switch', { name: 'Arm writes' }).click();
  await expect(tabs).toHaveText([/^jobs · /, /^\(2\) jobs · /, /^mail · /, 'New session']);
  await expect(tabs.nth(2)).toHaveAccessibleName(/writes armed/);
  for (const each of await tabs.locator('.clip').all()) expect((await each.boundingBox()).width).toBeGreaterThan(80);

  await tab('New session').click();
  await page.getByLabel('Connection string').fill(queue.url);
  await page.getByLabel('Job table').fill('half');
  await tabs.first().click();
  await filter.fill('ready');
  await tab('New session').click();
  await expect(page.getByLabel('Connection string')).toHaveValue(queue.url);
  await tabs.first().click();
  await page.reload();
  await expect(tabs.first()).toHaveAttribute('aria-selected', 'true');
  await expect(filter).toHaveValue('ready');
  await tab('New session').click();
  await expect(page.getByLabel('Job table')).toHaveValue('half');
  await expect(page.getByLabel('Connection string')).toHaveValue(queue.url.replace(`:${queue.target.password}`, ''));
  expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toContain(queue.target.password);

  await tabs.nth(2).click();
  await button('Close session').click();
  await expect(tabs).toHaveCount(3);
  await button('Record…').click();
  await button('Start recording').click();
  await expect(page.getByRole('region', { name: 'Status' })).toContainText('Recording to');
  await expect(tabs.nth(1)).toHaveAccessibleName(/being recorded/);
  await page.getByRole('switch', { name: 'Arm writes' }).click();
  await tab('Stepper').click();
  await panel.getByRole('region', { name: 'Worker A' }).getByRole('button', { name: 'claim', exact: true }).click();
  await expect(panel).toContainText('holdsjob 1');
  await tabs.first().click();
  await button('Close session').dblclick({ delay: 100 });
  await expect(tabs).toHaveCount(2);
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await button('Close session').click();
  await expect(page.getByRole('dialog')).toContainText(/recording ends.*transaction of A rolls back/);
  await button('Cancel').click();
  await button('Stop recording').click();
  await button('Open the recording').click();
  await expect(page.getByText('A recording, not live')).toBeVisible();
});
