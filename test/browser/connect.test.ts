import { onTestFinished, test } from 'vitest';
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
