import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'vitest';
import { settingsPath } from '../../electron/engine/settings/settings-file.ts';
import { sshd } from '../support/sshd.ts';
import { createQueue, expect, serveWindow, windowOpener } from '../support/window.ts';
import { audit } from './audit.ts';

const { open } = windowOpener();

async function filledForm(env = {}) {
  const queue = await createQueue();
  const window = await open((await serveWindow(['--table', 'jobs', '--channel', 'bell'], env)).url);
  const field = (name: string) => window.page.getByRole('form').getByLabel(name);
  await field('Connection string').fill(queue.url);
  const stages = window.page.getByRole('list', { name: 'Stages' }).getByRole('listitem');
  return { ...window, queue, field, stages, dialog: window.page.getByRole('dialog') };
}

test('a production connection is saved without its password, asks for it, and needs its name to arm', async () => {
  const { page, queue, field, button, dialog, tab, status } = await filledForm();
  const { password = '' } = queue.target;
  await expect(page.getByRole('form')).toContainText('No keychain here');
  await page.getByRole('textbox', { name: 'Name', exact: true }).fill('Billing');
  await field('Environment').selectOption('production');
  await field('Colour').selectOption('red');
  await button('Save').click();
  await expect(page.getByRole('form')).toContainText('Saved, without a password');
  await expect(field('Connection string')).not.toHaveValue(new RegExp(password));
  const storage = await page.evaluate('JSON.stringify([localStorage, sessionStorage])');
  expect(storage + (await page.content()) + readFileSync(settingsPath({}), 'utf8')).not.toContain(password);

  await button('Open Billing').click();
  await dialog.getByLabel('Password').fill('wrong');
  await page.keyboard.press('Enter');
  await expect(dialog.getByRole('alert')).toContainText(/password/i);
  await dialog.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
  await expect(tab('Billing production').locator('.swatch')).toHaveAttribute('data-colour', 'red');
  await expect(status).toContainText('not encrypted');

  const armed = page.getByRole('switch', { name: 'Arm writes' });
  await armed.click();
  await dialog.getByRole('textbox').fill('Bill');
  await expect(dialog.getByRole('button', { name: 'Arm writes' })).toBeDisabled();
  await dialog.getByRole('textbox').fill('Billing');
  await page.keyboard.press('Enter');
  await expect(armed).toBeChecked();

  await tab('New session').click();
  await field('Connection string').fill(queue.url);
  await button('Connect').click();
  await expect(tab('Billing production')).toHaveText([/^Billing/, /^\(2\) Billing/]);
  await expect(armed).not.toBeChecked();
});

test('a connection is duplicated, edited, and removed only after a question', async () => {
  const { page, field, button, dialog } = await filledForm();
  const entries = page.getByRole('region', { name: 'Saved connections' }).getByRole('listitem');
  await page.getByRole('textbox', { name: 'Name', exact: true }).fill('App');
  await button('Save').click();
  await button('Duplicate App').click();
  await button('Save').click();
  await expect(entries).toHaveCount(2);
  await button('Edit App').click();
  await field('Channels').fill('other');
  await button('Save').click();
  await expect(entries).toHaveText([/App.*other/, /App copy.*bell/]);
  await button('Remove App copy').click();
  await dialog.getByRole('button', { name: 'Cancel' }).click();
  await button('Remove App').click();
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await expect(entries).toHaveText([/App copy/]);
});

test('Test connection shows each stage, and which one failed', async () => {
  const { field, button, stages } = await filledForm();
  await button('Test connection').click();
  await expect(stages).toHaveText([/passedReach/, /passedTLS/, /passedLogin/, /passedHints/, /passedQueue/]);
  await field('Job table').fill('jbos');
  await expect(stages).toHaveCount(0);
  await button('Test connection').click();
  await expect(stages.last()).toHaveText(/failedQueue.*jbos/);
});

test('a damaged settings file is named, and connecting still works', async () => {
  mkdirSync(dirname(settingsPath({})), { recursive: true });
  writeFileSync(settingsPath({}), '{"version": 1,');
  const { page, button, phase } = await filledForm();
  await expect(page.getByRole('note')).toContainText('not valid JSON');
  await button('Connect').click();
  await expect(phase).toHaveText('listening');
});

test('an unknown SSH host key is a question, and the strip names the tunnel', async () => {
  const { home, server, destination } = await sshd();
  home.write('known_hosts', '');
  const fingerprint = execFileSync('ssh-keygen', ['-lf', server.path('ed25519.pub')], { encoding: 'utf8' }).split(
    ' ',
  )[1];
  const { page, field, button, dialog, status } = await filledForm({ ...home.env, SSH_AUTH_SOCK: '' });
  await page.getByText('More').click();
  await field('SSH host').fill(destination);
  await button('Connect').click();
  await expect(dialog).toContainText(fingerprint);
  await audit(page, 'host-key');
  await page.keyboard.press('Escape');
  await expect(page.getByRole('alert')).toContainText(/key/);
  expect(home.read('known_hosts')).toBe('');

  await button('Connect').click();
  await button('Trust and connect').click();
  await expect(status).toContainText(`SSH via ${destination}`);
});

test('a pasted password outlasts Save, and another name with another address is another connection', async () => {
  const { page, field, button, stages, phase } = await filledForm();
  const name = page.getByRole('textbox', { name: 'Name', exact: true });
  await name.fill('Big');
  await button('Save').click();
  await expect(button('Open Big')).toBeVisible();
  await field('Connection string').fill((await createQueue()).url);
  await name.fill('Small');
  await button('Test connection').click();
  await expect(stages).toHaveCount(5);
  await button('Save').click();
  await expect(page.getByRole('form')).toContainText('“Big” is unchanged');
  await expect(button(/^Open (Big|Small)$/)).toHaveCount(2);
  await button('Connect').click();
  await expect(phase).toHaveText('listening');
});
