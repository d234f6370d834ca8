import { test } from 'vitest';
import { FORM_ONLY } from '../electron/hosts/desktop/desktop.ts';
import { startDesktop } from '../support/fake-electron.ts';
import { expect, serveWindow, windowOpener } from '../support/window.ts';

const { open } = windowOpener();

const openEmpty = async () => open((await serveWindow([], { PGDATABASE: 'unused' })).url);

test('the shortcut list gives the menu’s own keys in the desktop app, and not in a browser', async () => {
  const desktop = startDesktop(FORM_ONLY);
  await desktop.window();
  const keys = desktop.seen.menu.items.flatMap(({ accelerator }) => accelerator?.replace('CmdOrCtrl+', '') ?? []);
  const { page, button } = await openEmpty();
  const menuKeys = page.getByRole('dialog').locator('section', { hasText: 'The menu' }).locator('kbd');
  await button('Keyboard shortcuts').click();
  await expect(page.getByRole('dialog')).toContainText('Inspect now');
  await expect(menuKeys).toHaveCount(0);

  await page.addInitScript(
    'window.doorbell = { request: async () => ({ ok: false }), enableMenu() {}, subscribe() {}, onCommand() {} }',
  );
  await page.reload();
  await button('Keyboard shortcuts').click();
  await expect(menuKeys).toHaveText(keys.map((key) => new RegExp(`^(⌘|Ctrl\\+)${key}$`)));
});

test('the words are explained without a pointer, and the focus comes back', async () => {
  const { page, button } = await openEmpty();
  await button('Connect').press('g');
  await expect(page.getByRole('dialog')).toContainText(/inferredThis follows.*no-hintThe listener was proven up/);
  await page.keyboard.press('Escape');
  await expect(button('Connect')).toBeFocused();
});
