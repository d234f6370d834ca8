import { test } from 'vitest';
import { ringingQueue, startWorker } from '../support/fixture.ts';
import { expect, windowOpener } from '../support/window.ts';

const { watch } = windowOpener();

async function afterGap({ rescans, jobs, timezoneId = undefined }) {
  const queue = await ringingQueue();
  const worker = await startWorker(queue, { name: 'mailer', rescans });
  await worker.idle();
  const window = await watch(queue.url, 'opaque', { timezoneId });
  const workers = window.page.getByRole('table', { name: 'Workers' });
  await window.tab('Workers').click();
  await expect(workers).toContainText(new RegExp(`mailer.*${worker.pid}.*connected.*observed.*0 reconnects`));
  await worker.cut();
  await expect(workers).toContainText('disconnected');
  await queue.enqueue(jobs);
  await expect(window.rows.count.first()).toHaveText(String(jobs));
  await worker.restore();
  await expect(workers).toContainText(/1 reconnectgap .* at most/);
  return { ...window, queue };
}

test('stranded jobs show in the banner, on their rows and in Findings, and stay on record', async () => {
  const { page, banner, rows, panel, button, tab, queue } = await afterGap({ rescans: false, jobs: 120 });
  await expect(banner).toContainText(/120 jobs have waited.*while their worker was reconnecting/);
  await expect(rows.entries.last()).toContainText('worker gap');
  await expect(rows.region).toContainText('Needs attention · 120');

  await banner.getByRole('button', { name: 'Why?' }).click();
  const finding = panel.getByRole('article', { name: 'missed-in-worker-gap' });
  await expect(finding).toBeFocused();
  await expect(finding).toContainText(/fail.*inferred.*"mailer".*and 70 more/);
  await finding.getByRole('button', { name: 'Copy the remedy' }).click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain('LISTEN');

  await button('Show job 2').click();
  await expect(rows.selected).toHaveText(/^2ready/);
  await expect(rows.selected).toBeInViewport();
  const timeline = panel.getByRole('region', { name: 'The job’s life' });
  await expect(timeline).toContainText(/^Jobwaiting.*mailer.*away.*Created[\d:.]+Hint/);

  const place = await rows.region.boundingBox();
  await queue.enqueue();
  await expect(timeline).toContainText(/Picked up[\d:.]+Finished[\d:.]+/);
  await expect(banner).toContainText('Earlier');
  await expect(rows.region).not.toContainText('Needs attention');
  expect(await rows.region.boundingBox()).toEqual(place);
  await expect(rows.count).toHaveText('121');
  await page.getByRole('searchbox', { name: 'Filter' }).fill('worker gap');
  await expect(rows.region).toContainText('120 matching');

  await button('Dismiss the banner').click();
  await expect(banner).toHaveCount(0);
  await expect(tab('Findings')).toHaveText(/Findings \d/);
});

test('the times inside evidence, reasons and gates follow the zone switch', async () => {
  const { page, panel, actions, button, queue } = await afterGap({
    rescans: false,
    jobs: 1,
    timezoneId: 'Asia/Kolkata',
  });
  await button('Why?').click();
  const evidence = panel.getByRole('listitem').filter({ hasText: 'began to listen' });
  const minuteOfDay = async () => {
    const [, hours, minutes] = / (\d\d):(\d\d):\d\d\.\d{3}/.exec(await evidence.innerText());
    return hours * 60 + Number(minutes);
  };
  const local = await minuteOfDay();
  await button(/^Local/).click();
  await expect.poll(minuteOfDay).toBe((local + 1440 - 330) % 1440);

  await queue.sql(`INSERT INTO jobs (run_at) VALUES ('2099-12-31 20:00Z')`);
  await page.getByLabel('Show all actions').check();
  const scheduled = actions.entries.filter({ hasText: /^2wait/ });
  await expect(scheduled).toContainText('not due until 2099-12-31 20:00:00.000');
  await button('UTC').click();
  await scheduled.click();
  const due = 'until 2100-01-01 01:30:00.000';
  await expect(scheduled).toContainText(due);
  await expect(panel.getByRole('region', { name: 'The job’s life' })).toContainText('Due2100-01-01 01:30:00.000');
  await panel.getByRole('button', { name: 'Why?' }).click();
  await expect(page.getByRole('listitem', { name: 'due' })).toContainText(due);
});

test('a worker that rescans draws no finding, and doctor folds what passed', async () => {
  const { page, banner, rows, button, tab, panel, queue } = await afterGap({ rescans: true, jobs: 1 });
  await expect(rows.entries).toHaveText([/^1done/]);
  await tab('Findings').click();
  await button('Run doctor').click();
  const doctor = page.getByRole('region', { name: 'Doctor' });
  await expect(doctor.getByRole('progressbar')).toBeVisible();
  await expect(doctor.getByRole('status')).toContainText('0 fail');
  const check = doctor.getByRole('article', { name: 'missed-in-worker-gap' });
  await expect(check).toBeHidden();
  await doctor.getByText(/^\d+ passed$/).click();
  await expect(check).toContainText('pass');
  await expect(banner).toHaveCount(0);

  await queue.enqueue();
  await rows.entries.nth(1).click();
  await expect(panel.getByRole('region', { name: 'The job’s life' })).toContainText('mailer');
});

test('a connection is marked as a worker, shown stuck, and unmarked', async () => {
  const queue = await ringingQueue();
  const client = await queue.connect({ application_name: 'quiet' });
  const { page, tab, button } = await watch(queue.url, 'opaque');
  await tab('Workers').click();
  const workers = page.getByRole('table', { name: 'Workers' });
  const other = page.getByRole('table', { name: 'Other connections' }).getByRole('row', { name: 'quiet' });
  await other.getByRole('button', { name: 'Mark as worker by name' }).click();
  await expect(workers).toContainText(/quiet.*inferred: it is marked/);
  await expect(page.getByText('GRANT pg_read_all_stats')).toHaveCount(0);
  await client.query('BEGIN');
  await expect(workers).toContainText('stuck-in-transaction');
  await button('Remove the mark name=quiet').click();
  await expect(workers).toHaveCount(0);
  await expect(other).toBeVisible();
});

test('without the privilege, Workers says what is hidden and gives a grant that shows it', async () => {
  const queue = await ringingQueue();
  const worker = await startWorker(queue, { name: 'mailer' });
  const role = await queue.createRole('GRANT SELECT ON jobs TO %ROLE%');
  const { page, tab, panel } = await watch(role.url, 'opaque');
  await tab('Workers').click();
  await expect(panel.getByRole('row', { name: 'mailer' }).first()).toContainText('hidden');
  await panel
    .getByRole('row', { name: String(worker.pid) })
    .getByRole('button', { name: 'Mark as worker by pid' })
    .click();
  const listed = page.getByRole('table', { name: 'Workers' }).getByRole('row', { name: 'mailer' });
  await expect(listed).toContainText('hidden');
  await queue.sql(await panel.locator('pre').innerText());
  await expect(panel.locator('pre')).toHaveCount(0);
  await expect(listed).toHaveText([/\dconnected.*0 reconnects/]);
});

test('Why? gives the gates of a row, and answers for any id', async () => {
  const queue = await ringingQueue();
  const { page, panel, rows, button } = await watch(queue.url, 'opaque');
  await queue.sql("INSERT INTO jobs (run_at) VALUES (now() + '1 hour')");
  await rows.entries.click();
  await button('Why?').click();
  const why = panel.getByRole('region', { name: 'Why' });
  const next = why.getByRole('status', { name: 'Next action' });
  await expect(next).toContainText(/^wait/);
  await expect(why.getByRole('listitem').filter({ hasText: /^fail/ })).toHaveText([/due/]);

  const ask = page.getByRole('textbox', { name: 'Explain a job by its id' });
  await ask.fill('999');
  await ask.press('Enter');
  await expect(panel).toContainText('not in the ledger');
  await expect(next).toContainText(/^none/);
  await ask.fill(' 1 ');
  await ask.press('Enter');
  await expect(next).toContainText(/^wait/);
});
