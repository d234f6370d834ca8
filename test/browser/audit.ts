// With DOORBELL_SCREENSHOTS naming a folder, each screen that is audited is also photographed there.
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import axe from 'axe-core';
import { expect } from '../support/window.ts';

const SMALL = { width: 1366, height: 768 };
const LARGE = { width: 1920, height: 1080 };
const { DOORBELL_SCREENSHOTS } = process.env;

export async function violations(page: Page, runOnly?: string[]): Promise<string[]> {
  if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
  return page.evaluate(async (runOnly) => {
    // What is behind a modal dialog is inert.
    const subject = document.querySelector('dialog:modal') ?? document;
    const { violations } = await window.axe.run(subject, { resultTypes: ['violations'], runOnly });
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
  }, runOnly);
}

/** Runs axe on the screen in both themes, and leaves the window at 1366×768. */
export async function audit(page: Page, screen: string) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    for (const size of DOORBELL_SCREENSHOTS ? [LARGE, SMALL] : []) {
      await page.setViewportSize(size);
      await page.screenshot({ path: join(DOORBELL_SCREENSHOTS, `${screen}-${colorScheme}-${size.width}.png`) });
    }
    await page.setViewportSize(SMALL);
    // The themes differ in nothing but colour.
    const rules = colorScheme === 'dark' ? ['color-contrast', 'link-in-text-block'] : undefined;
    expect(await violations(page, rules), `${screen}, ${colorScheme}`).toEqual([]);
  }
}

/** Audits the dialog that is opening, and closes it. */
export async function auditDialog(page: Page, screen: string) {
  await expect(page.getByRole('dialog')).toBeVisible();
  await audit(page, screen);
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toHaveCount(0);
}
