import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished, test } from 'vitest';
import { edited, node, RESCAN, once as runOnce } from '../electron/hosts/cli/drills.ts';
import { privateCluster } from '../support/cluster.ts';
import { RINGING_JOBS, ringingQueue } from '../support/fixture.ts';
import { expect, windowOpener } from '../support/window.ts';
import { audit } from './audit.ts';

const { watch } = windowOpener();

async function watchTap(connection: string) {
  const window = await watch(connection, 'opaque');
  await window.tab('Workers').click();
  const tap = window.page.getByRole('region', { name: 'Tap', exact: true });
  const links = tap.getByRole('table').getByRole('row');
  return { ...window, tap, links, toggle: tap.getByRole('switch', { name: 'Tap' }), port: tap.getByLabel('Port') };
}

/** The worker that the docs offer, in a process of its own. */
function startWorker(address: string, password: string, name = '<b>mailer', ...edits) {
  const env = { DATABASE_URL: address, PGPASSWORD: password, PGAPPNAME: name };
  const worker = spawn(process.execPath, node(edited(...edits)).slice(1), { env, stdio: 'ignore' });
  const ended = once(worker, 'close');
  onTestFinished(async () => {
    worker.kill();
    await ended;
  });
}

test('a worker is seen through the tap, suffers each fault, and keeps its address through a reload and a switch', async () => {
  const queue = await ringingQueue();
  const { page, tap, links, toggle, port, button, tab, rows, status, host } = await watchTap(queue.url);
  await toggle.click();
  await expect(tap).toContainText('Nothing is connected through the tap.');
  await button('Copy the tap’s address').click();
  const address = await page.evaluate(() => navigator.clipboard.readText());
  const tapPort = await port.inputValue();
  expect(address).toBe(`postgres://${queue.target.user}@127.0.0.1:${tapPort}/${queue.name}?sslmode=disable`);

  startWorker(address, queue.target.password);
  const listener = links.filter({ hasText: 'bell' });
  const pid = listener.getByRole('cell').nth(2);
  await expect(listener).toContainText(`<b>mailer${queue.target.user}`);
  await queue.enqueue();
  await expect(listener.locator('time')).toHaveCount(1);
  await expect(links.filter({ hasText: 'claimed 0 rows' })).toHaveCount(1);
  await expect(rows.entries).toHaveText([/^1done/]);
  expect(await page.content()).not.toContain(queue.target.password);

  const first = await pid.textContent();
  await button(`Cut pid ${first}`).click();
  await expect(pid).toHaveText(new RegExp(`^(?!${first}$)\\d+$`));

  await button('Black-hole').click();
  await expect(tap.getByRole('status')).toContainText('black-holing 1 listener');
  await expect(listener).toContainText('black-holed');
  await button('Restore').click();
  await expect(tap.getByRole('status')).toHaveText('No fault is in force.');

  await button('Refuse').click();
  await expect(listener).toHaveCount(0);
  await queue.enqueue();
  await expect(rows.entries.last()).toHaveText(/^2ready/);
  await button('Fold the panel').click();
  await page.reload();
  const reminder = page.getByRole('region', { name: 'Fault in force' });
  await expect(reminder).toContainText('refusing listeners');
  await reminder.getByRole('button', { name: 'Restore' }).click();
  await expect(rows.entries.last()).toHaveText(/^2done/);
  await expect(reminder).toHaveCount(0);

  await status.getByRole('button', { name: /^public\.jobs/ }).click();
  await page.getByLabel('Only channels').fill('bell');
  await page.keyboard.press('Enter');
  await expect(status).not.toContainText('public.jobs');
  const notice = page.getByRole('note').filter({ hasText: 'the tap started again at the same address' });
  await expect(notice).toBeVisible();
  await tab('Workers').click();
  await expect(port).toHaveValue(tapPort);
  await expect(listener).toContainText('no table is watched');
  await notice.getByRole('button', { name: 'Dismiss' }).click();
  await expect(notice).toHaveCount(0);

  await host.stop();
  await expect(queue.connect({ port: Number(tapPort) })).rejects.toThrow('ECONNREFUSED');
});

test('after a cut, a worker that looks again is told from one that does not, on an idle queue', async () => {
  const queue = await ringingQueue(undefined, `${RINGING_JOBS}; ALTER TABLE jobs ADD queue text`);
  const { page, tap, toggle, port, button } = await watchTap(queue.url);
  await toggle.click();
  await expect(tap).toContainText('Nothing is connected through the tap.');
  const address = `postgres://${queue.target.user}@127.0.0.1:${await port.inputValue()}/${queue.name}`;
  const only = (name) => ["state = 'ready' AND", `queue = '${name}' AND state = 'ready' AND`];
  startWorker(address, queue.target.password, 'good', only('mail'));
  startWorker(address, queue.target.password, 'forgetful', only('reports'), [RESCAN, runOnce('wake();')]);
  const workers = page.getByRole('table', { name: 'Workers' });
  await expect(workers).toContainText('goodserves mail');
  await expect(workers).toContainText('forgetfulserves reports');
  await button('Cut').click();
  const after = tap.getByRole('list', { name: 'After losing a listener' });
  await expect(after).toContainText(/forgetful \(reports\) listened again at [^,]+, and did not look/);
  await expect(after).toContainText(/good \(mail\) listened again at [^,]+, and looked for jobs \d/);
});

test('a bad port and a client that was turned away are explained, and the port is kept for the next start', async () => {
  const queue = await ringingQueue();
  const { tap, toggle, port, button } = await watchTap(queue.url);
  for (const text of ['0', '65536', '1e3']) {
    await port.fill(text);
    await port.press('Enter');
    await expect(tap.getByRole('alert')).toContainText('from 1 to 65535');
    await button('Dismiss').click();
  }
  await port.fill(String(queue.target.port));
  await toggle.click();
  await expect(tap.getByRole('alert')).toContainText('is in use');
  await port.clear();
  await toggle.click();
  await expect(toggle).toBeChecked();
  await expect(tap.getByRole('alert')).toHaveCount(0);

  const tapPort = await port.inputValue();
  const connect = (more) => queue.connect({ port: Number(tapPort), ...more });
  for (const more of [{ database: 'other' }, { database: 'other' }, { ssl: true }]) {
    await expect(connect(more)).rejects.toThrow();
  }
  await expect(tap.getByRole('note')).toHaveText([/2 times.*another database/, /Turned away at.*insists on TLS/]);
  await button('Dismiss').first().click();
  await expect(tap.getByRole('note')).toHaveText([/insists on TLS/]);

  await toggle.click();
  await expect(toggle).not.toBeChecked();
  await expect(connect({})).rejects.toThrow('ECONNREFUSED');
  await toggle.click();
  await expect(tap).toContainText(`127.0.0.1:${tapPort}/`);
});

test('a route that is an identity is lent only when the user agrees', async () => {
  const cluster = await privateCluster();
  await cluster.restart({ unix_socket_directories: cluster.dataFolder });
  const queue = await ringingQueue(cluster);
  const { page, tap, links, toggle, port, button } = await watchTap(`${queue.url}?host=${cluster.dataFolder}`);
  await toggle.click();
  const question = page.getByRole('dialog');
  await expect(question).toContainText(/a Unix socket.*any program on this computer/);
  await expect(question).not.toContainText('--lend-identity');
  await audit(page, 'lend-identity');
  await button('Cancel').click();
  await expect(question).toHaveCount(0);
  await expect(toggle).not.toBeChecked();

  await toggle.click();
  await button('Lend and turn on').click();
  await expect(tap).toContainText('can now use a Unix socket as you');
  const worker = await queue.connect({ port: Number(await port.inputValue()) });
  await worker.query('BEGIN');
  await expect(links.last()).toContainText(new RegExp(`${worker.processID}.*open`));

  await toggle.click();
  await expect(toggle).not.toBeChecked();
  await toggle.click();
  await expect(question).toBeVisible();
});
