import { test } from 'vitest';
import { relayTo } from '../support/relay.ts';
import { createQueue, expect, windowOpener } from '../support/window.ts';

const { watch } = windowOpener();

const ring = (from: number, to: number) =>
  `SELECT count(pg_notify('bell', 'h' || n)) FROM generate_series(${from}, ${to}) n`;

test('pausing freezes the lists and their ages, also through a Why, while the totals run on', async () => {
  const queue = await createQueue();
  const { page, hints, rows, button, panel } = await watch(queue.url);
  await queue.enqueue();
  await expect(rows.entries).toHaveCount(1);
  await button('Pause').click();
  await expect(button('Resume')).toBeVisible();
  await queue.enqueue(2);
  await expect(rows.count).toHaveText('3');
  await expect(hints.entries).toHaveCount(1);
  await expect(rows.entries).toHaveCount(1);
  const age = await rows.entries.locator('.age').innerText();
  await page.clock.setFixedTime(Date.now() + 600_000);
  const ask = page.getByRole('textbox', { name: 'Explain a job by its id' });
  for (const id of ['1', '3']) {
    await ask.fill(id);
    await ask.press('Enter');
    await expect(panel.getByRole('heading').first()).toHaveText(`Job ${id}`);
  }
  await ask.press('Escape');
  await expect(rows.list).toBeFocused();
  await page.keyboard.press('p');
  await page.keyboard.press('Escape');
  await expect(rows.list).toBeFocused();
  await expect(rows.entries.locator('.age')).toHaveText(age);
  await button('Resume').click();
  await expect(rows.entries.first().locator('.age')).toContainText('min');
  await expect(hints.entries).toHaveCount(3);
  await expect(rows.entries).toHaveCount(3);
});

test('the filter reaches entries that are out of sight', async () => {
  const queue = await createQueue();
  const { page, hints, rows } = await watch(queue.url);
  await queue.sql(`NOTIFY bell, 'needle'; ${ring(1, 500)}`);
  await expect(hints.count).toHaveText('501');
  await page.keyboard.press('/');
  await page.keyboard.type('needle');
  await expect(hints.entries).toHaveText([/needle/]);
  await expect(rows.region).toContainText('Nothing matches the filter');
  await rows.region.getByRole('button', { name: 'Clear the filter' }).click();
  await expect(hints.region.getByText('h500', { exact: true })).toBeInViewport();
});

test('what is being read holds still while entries arrive and older ones are dropped', async () => {
  const queue = await createQueue();
  const { page, hints, button } = await watch(queue.url);
  const hint = (payload: string) => hints.region.getByText(payload, { exact: true });
  await queue.sql(ring(1, 99_000));
  await expect(hint('h99000')).toBeInViewport();
  expect(await hints.entries.count()).toBeLessThan(100);

  await hints.list.hover();
  await page.mouse.wheel(0, -28 * 200);
  await expect(hint('h98795')).toBeInViewport();
  await hint('h98795').click();
  const place = await hint('h98795').boundingBox();
  await queue.sql(ring(99_001, 99_042));
  await expect(button('42 new')).toBeVisible();
  expect(await hint('h98795').boundingBox()).toEqual(place);

  await queue.sql(ring(99_043, 105_000));
  await expect(button('6,000 new')).toBeVisible();
  await expect(hints.region).toContainText('older entries dropped');
  await expect(hints.count).toHaveText('105,000');
  expect(await hint('h98795').boundingBox()).toEqual(place);

  await page.keyboard.press('j');
  await page.keyboard.press('j');
  await expect(hint('h98795')).toBeInViewport();
  await button('Newest').click();
  await expect(hint('h105000')).toBeInViewport();
});

test('the keyboard reaches every entry, its relatives and its details', async () => {
  const queue = await createQueue();
  const { page, hints, rows, panel, button } = await watch(queue.url);
  const press = (key: string) => page.keyboard.press(key);
  await queue.enqueue(90);
  await expect(rows.count).toHaveText('90');

  await press('1');
  await press('ArrowUp');
  await expect(hints.selected).toHaveText(/bell90/);
  await press('Home');
  await expect(hints.selected).toHaveText(/bell1\D/);
  await press('ArrowDown');
  await expect(rows.related).toHaveText(/^2ready/);
  await expect(rows.related).toBeInViewport();
  await press('Enter');
  await expect(panel).toBeFocused();
  await expect(panel.getByRole('figure')).toHaveText('2');
  await press('Escape');
  await expect(hints.list).toBeFocused();
  await press('ArrowRight');
  await expect(rows.list).toBeFocused();
  await press('Escape');
  await expect(hints.selected).toHaveCount(0);

  await press('Space');
  await expect(button('Resume')).toBeVisible();
  await press('?');
  await expect(page.getByRole('dialog')).toBeVisible();
  await press('Escape');
  await expect(rows.list).toBeFocused();
  await press('/');
  await page.keyboard.type('? 1');
  await expect(page.getByRole('searchbox')).toHaveValue('? 1');
  await expect(button('Resume')).toBeVisible();
});

test('the theme, the zone and the panel’s height outlast a reload', async () => {
  const { page, button } = await watch((await createQueue()).url);
  const splitter = page.getByRole('separator', { name: 'Resize the panel' });
  await button('Theme: system').click();
  await button('Theme: light').click();
  await button(/^Local/).click();
  await button('Open the panel').click();
  await splitter.press('ArrowUp');
  await page.reload();
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  await expect(button('UTC')).toBeVisible();
  await expect(splitter).toHaveAttribute('aria-valuenow', '288');
  await button('Shrink the panel').click();
  await expect(splitter).toHaveAttribute('aria-valuenow', '260');
  await button('Enlarge the panel').click();
  await expect(splitter).toHaveAttribute('aria-valuenow', '480');
});

test('the columns are resized by pointer and by key, within limits, and stay so after a reload', async () => {
  const { page, hints, rows, actions } = await watch((await createQueue()).url);
  const widths = () =>
    Promise.all([hints, rows, actions].map(async ({ region }) => Math.round((await region.boundingBox()).width)));
  const first = page.getByRole('separator', { name: 'Resize hints and rows' });
  const second = page.getByRole('separator', { name: 'Resize rows and actions' });
  await first.hover();
  await page.mouse.down();
  await page.mouse.move(320, 400);
  await page.mouse.up();
  await second.press('ArrowRight');
  await second.press('ArrowRight');
  await expect.poll(widths).toEqual([320, 653, 307]);
  await page.reload();
  await expect.poll(widths).toEqual([320, 653, 307]);

  await first.press('End');
  await first.press('ArrowRight');
  await expect.poll(widths).toEqual([717, 256, 307]);
  await first.dblclick();
  await second.press('Enter');
  await expect.poll(widths).toEqual([384, 538, 358]);
});

test('the selection stays in sight when the panel grows', async () => {
  const queue = await createQueue();
  const { page, rows } = await watch(queue.url);
  await page.setViewportSize({ width: 1280, height: 1200 });
  await queue.enqueue(60);
  await expect(rows.count).toHaveText('60');
  await rows.entries.filter({ hasText: /^59ready/ }).click();
  await page.getByRole('separator', { name: 'Resize the panel' }).press('End');
  await expect.poll(async () => (await rows.region.boundingBox()).height).toBeLessThan(200);
  await expect(rows.selected).toBeInViewport();
});

test('a list that never stops growing can be scrolled, and then holds still', async () => {
  const queue = await createQueue();
  const { page, hints, button } = await watch(queue.url);
  let rung = 0;
  let ringing = true;
  const producer = (async () => {
    for (; ringing; rung += 5) await queue.sql(`${ring(rung + 1, rung + 5)}; SELECT pg_sleep(0.005)`);
  })();
  try {
    await expect(hints.count).toHaveText(/\d{3}/);
    await hints.list.hover();
    await page.mouse.wheel(0, -28 * 8);
    await expect(button(/^[\d,]{3,} new$/)).toBeVisible();
    const shown = await hints.entries.locator('.payload').allTextContents();
    const offer = await button(/ new$/).innerText();
    await expect(button(/ new$/)).not.toHaveText(offer);
    await expect(hints.entries.locator('.payload')).toHaveText(shown);
  } finally {
    ringing = false;
    await producer;
  }
  await page.keyboard.press('f');
  await expect(hints.region.getByText(`h${rung}`, { exact: true })).toBeInViewport();
});

test('Enter opens the only match of a filter, and text that the filter cannot see is searched for in the table', async () => {
  const queue = await createQueue();
  await queue.sql(`INSERT INTO jobs (payload) VALUES ('"apple"'), ('"pear"'), (to_jsonb(repeat('x', 200) || 'plum'))`);
  const { page, rows, panel, button } = await watch(queue.url);
  await rows.entries.first().click();
  await page.keyboard.press('/');
  await page.keyboard.type('pear\n\n');
  await expect(panel.getByRole('figure', { name: 'The job' })).toContainText('pear');

  await page.getByRole('searchbox', { name: 'Filter' }).fill('plum');
  await expect(rows.region).toContainText('first 120 characters');
  await button('Search the table').click();
  await expect(page.getByRole('grid').locator('[role=gridcell].job-id')).toHaveText(['3']);
});

test('a job that was selected while the database was down loads when it is back', async () => {
  const queue = await createQueue();
  await queue.enqueue();
  const { relay, url } = await relayTo(queue);
  const { rows, panel } = await watch(url);
  await expect(rows.entries).toHaveCount(1);
  relay.refuse();
  relay.cut();
  await rows.entries.click();
  await expect(panel).toContainText('The job could not be read');
  relay.restore();
  await expect(panel.getByRole('figure', { name: 'The job' })).toContainText('"id": 1');
});
