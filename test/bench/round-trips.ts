// Each command runs twice: over a lockstep link for its round trips, and over a delayed link for its time.

import type { Page } from '@playwright/test';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Relay } from '../../electron/engine/relay/relay.ts';
import { launchChromium } from '../support/chromium.ts';
import { lockstep } from '../support/lockstep.ts';
import { WAITED_JOBS } from '../support/waited-jobs.ts';
import {
  doorbell,
  launch,
  queueFlags,
  ROW_LINE,
  untilListening,
  untilShown,
  untilTrue,
  withWindow,
} from './command.ts';
import { connect, inScratchDatabase } from './database.ts';
import { medians, printMedians, report, timeOf } from './figures.ts';
import { barePg } from './start-up.ts';

const ROUND_TRIP_MS = 50;
/** Longer than Doorbell computes between an answer and its next question. */
const QUIET_MS = 250;
const HINTS = 15;
const FLAGS = queueFlags('jobs');
const WATCH = doorbell('watch', '--json', ...FLAGS);
const RING = `WITH job AS (INSERT INTO jobs DEFAULT VALUES RETURNING id) SELECT id, pg_notify('jobs', id::text) FROM job`;

/** A row of the table: a name for a time, or a target for round trips. */
type Row = string | { measure: string; most: number; cause?: string };
type Measure = (label: string, work: () => Promise<unknown>, row?: Row) => Promise<void>;

async function commands(route: Target, measure: Measure) {
  async function run(label: string, args: string[], row?: Row) {
    const command = launch(args, route);
    await measure(label, () => (label.endsWith('first row') ? command.line(ROW_LINE) : command.finished()), row);
    await command.stop();
  }
  const firstAnswer = { measure: 'Round trips: `why`, `watch`; bare `pg`', most: 10 };
  await run('bare pg, first row', barePg('jobs'));
  await run('watch, first row', WATCH, firstAnswer);
  for (const kind of ['prompt', 'late', 'ready'])
    await run(`why, a ${kind} job`, doorbell('why', '--job', WAITED_JOBS[kind], ...FLAGS), {
      ...firstAnswer,
      cause: kind === 'prompt' ? 'closing awaits a survey' : '',
    });
  await run('doctor --for 1ms', doorbell('doctor', '--for', '1ms', ...FLAGS), {
    measure: 'The same, `doctor`',
    most: 14,
  });
  await run('jobs', doorbell('jobs', '--table', 'jobs'));
  await run('history', doorbell('history', '--table', 'jobs'));
  await run('discover', doorbell('discover'));

  const stepper = launch(doorbell('step', '--allow-writes', '--json', ...FLAGS), route);
  const step = (line: string) => {
    stepper.type(line);
    return stepper.line('"type":"step"');
  };
  await step('P begin');
  await step('P rollback');
  for (const line of ['A begin', 'A claim', 'A rollback'])
    await measure(`step: ${line}`, () => step(line), '50 ms away: a step');
  await stepper.stop();
}

async function inWindow(page: Page, measure: Measure) {
  const open = async (tab: string, shown: string) => {
    await page.getByRole('tab', { name: tab, exact: true }).dispatchEvent('click');
    await untilTrue(page, `document.querySelector('${shown}')`);
  };
  await untilListening(page);
  await measure('window, Jobs', () => open('Jobs', '[role=grid][aria-label=Jobs] [role=gridcell]'), '50 ms away: Jobs');
  await measure('window, History', () => open('History', '.history canvas'), '50 ms away: History');
}

export function roundTrips(server: Target) {
  return inScratchDatabase(server, async (producer, { target }) => {
    await producer.query(WAITED_JOBS.sql);
    const [relay, link, browser] = await Promise.all([
      Relay.start(target),
      lockstep(target, QUIET_MS),
      launchChromium(),
    ]);
    relay.delay(ROUND_TRIP_MS / 2);
    const distant = relay.route(target);
    try {
      console.log("\nRound trips, logins included. Doorbell's login asks for TLS, and bare pg's does not");
      // Counted first: after a step has rolled a claim back, asking who locked that row takes one or two more.
      let baseline: number;
      await commands(link.target, async (label, work, row) => {
        const before = link.count.rounds;
        await work();
        const own = link.count.rounds - before;
        baseline ??= own;
        console.log(`  ${label.padEnd(32)}${String(own).padStart(7)}`);
        if (typeof row === 'object')
          report(row.measure, { own, baseline, unit: '', most: row.most, cause: row.cause, isAbsolute: true });
      });

      console.log(`\nAt ${ROUND_TRIP_MS} ms a round trip`);
      const time: Measure = async (label, work, row) => {
        const own = await timeOf(work);
        printMedians(label, [own]);
        if (typeof row === 'string') report(row, { own });
      };
      await commands(distant, time);
      await withWindow(browser, FLAGS, distant, async (page, launchedAt) => {
        await untilShown(page, 'someone@');
        report('50 ms away: first row painted', { own: performance.now() - launchedAt });
        await inWindow(page, time);
      });

      const watcher = launch(WATCH, distant);
      await watcher.line('"phase":"listening"');
      const hintToRow = async () => {
        const [{ id }] = (await producer.query(RING)).rows;
        await watcher.line(`"payload":"${id}"`);
        return timeOf(() => watcher.line(`"id":"${id}"`));
      };
      const client = await connect(distant);
      printMedians(
        'one SELECT; a hint to its row',
        await medians(HINTS, [() => timeOf(() => client.query('SELECT')), hintToRow]),
      );
      await Promise.all([watcher.stop(), client.end()]);
    } finally {
      link.close();
      await Promise.all([relay.close(), browser.close()]);
    }
  });
}
