import { test } from 'vitest';
import { ringingQueue, startWorker } from '../support/fixture.ts';
import { relayTo } from '../support/relay.ts';
import { createQueue, expect, windowOpener } from '../support/window.ts';

const { watch } = windowOpener();

async function timelineOf(page) {
  await page.keyboard.press('t');
  const region = page.getByRole('region', { name: 'Timeline' });
  const lane = (name) => region.getByRole('listbox', { name, exact: true });
  return {
    region,
    lane,
    marks: (name) => lane(name).getByRole('option'),
    chart: region.getByRole('group', { name: 'Timeline marks' }),
    span: region.locator('.span'),
  };
}

test("a worker's gap, the jobs that it stranded, and their wait once drained", async () => {
  const queue = await ringingQueue();
  const worker = await startWorker(queue, { name: 'mailer', rescans: false });
  const { page, rows } = await watch(queue.url, 'opaque');
  await page.setViewportSize({ width: 1024, height: 700 });
  const { region, lane, marks } = await timelineOf(page);
  await expect(lane('mailer')).toBeVisible();
  await expect(marks('mailer')).toHaveCount(0);

  await worker.cut();
  await expect(marks('mailer')).toHaveAccessibleName(/has been away since/);
  await queue.enqueue(2);
  await expect(region).toContainText('2 still waiting');
  await worker.restore();
  await expect(marks('mailer')).toHaveAccessibleName(/was away for/);
  await expect(lane('mailer').locator('.unsure')).toHaveCount(1);
  await expect(marks('Findings').filter({ hasText: 'missed-in-worker-gap' })).toHaveCount(1);
  await expect(marks('Doorbell')).toHaveCount(0);
  expect((await rows.list.boundingBox()).height).toBeGreaterThanOrEqual(5 * 28);

  await queue.enqueue();
  await expect(region).toContainText("3 by the table's times");
  await expect(region).not.toContainText('still waiting');
  for (const name of ['billing', 'thumbnails', 'a-worker-with-a-long-name']) await startWorker(queue, { name });
  await expect(region).toContainText('2 more workers');
  await expect(lane('mailer')).toBeVisible();
  await region.getByRole('button', { name: 'Show more' }).click();
  await expect(region.locator('[data-lane^=worker]')).toHaveCount(4);
});

test('a mark leads to its entry, however far up the list, and through a filter', async () => {
  const queue = await createQueue();
  const { relay, url } = await relayTo(queue);
  const { page, hints, rows, phase } = await watch(url);
  const { region, marks, chart } = await timelineOf(page);
  await queue.enqueue();
  await expect(marks('Jobs')).toHaveCount(1);
  relay.refuse();
  await expect(marks('Doorbell')).toHaveAccessibleName(/until now/);
  relay.restore();
  await expect(phase).toHaveText('listening');
  const drawnAt = async () => (await marks('Jobs').first().boundingBox()).x;
  const before = await drawnAt();
  await expect.poll(drawnAt).toBeLessThan(before - 20);
  await queue.enqueue(300);
  await expect(rows.count).toHaveText('301');

  await marks('Hints').first().click();
  await expect(hints.selected).toHaveText(/bell1new-rows$/);
  await expect(hints.selected).toBeInViewport();
  await marks('Doorbell').click();
  await expect(hints.selected).toHaveClass(/gap/);
  await expect(hints.selected).toBeInViewport();

  await page.getByRole('searchbox', { name: 'Filter' }).fill('299');
  await expect(rows.entries).toHaveCount(1);
  await chart.focus();
  for (const key of ['ArrowLeft', 'ArrowLeft', 'Enter']) await page.keyboard.press(key);
  await expect(rows.selected).toHaveText(/^1ready/);
  await expect(rows.selected).toBeInViewport();
  await expect(hints.related).toBeInViewport();

  await queue.sql(`UPDATE jobs SET status = 'done' WHERE id = 1`);
  await expect(region).toContainText('1 as seen');
});

test('zooms, pans, returns to live and folds', async () => {
  const queue = await createQueue();
  const { page, button } = await watch(queue.url);
  const { chart, span, lane } = await timelineOf(page);
  await expect(span).toBeVisible();
  // Down to the shortest span, wherever a growing session had got to.
  for (let presses = 0; presses < 12; presses++) await button('Zoom in (+)').click();
  await expect(span).toHaveText('100 ms');
  // Away from the live edge the period stands still, so a drag covers an exact share of it.
  for (let presses = 0; presses < 10; presses++) await chart.press('PageUp');
  await chart.press('-');
  await expect(span).toHaveText('200 ms');
  await lane('Hints').hover();
  await page.mouse.wheel(0, 300);
  await expect(span).toHaveText('400 ms');

  const { x, y, width } = await lane('Hints').boundingBox();
  await page.mouse.move(x + width * 0.25, y + 8);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.5, y + 8);
  await page.mouse.up();
  await expect(span).toHaveText(/^(99|100) ms/);
  await button('Go live').click();
  await expect(span).toHaveText(/\d (s|min)$/);
  await chart.press('PageUp');
  await expect(button('Go live')).toBeVisible();
  await chart.press('End');
  await expect(button('Live')).toBeVisible();

  await page.reload();
  await expect(chart).toBeVisible();
  await page.keyboard.press('t');
  await expect(page.getByRole('tabpanel')).toHaveCount(0);
});
