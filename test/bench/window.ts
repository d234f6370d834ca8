// The built command, serving real Chromium.

import { setTimeout as pause } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import type { Target } from '../../electron/engine/connect/target.ts';
import { launchChromium } from '../support/chromium.ts';
import { until } from '../support/until.ts';
import { queueFlags, untilListening, withWindow } from './command.ts';
import { commit, connect, createQueue } from './database.ts';
import { median, report, short } from './figures.ts';

const QUEUE = 'window_jobs';
const JOBS = 60;
const POLL_MS = 200;
const STORM = { perSecond: 50_000, seconds: 6, batches: 50 };

async function inWindow(target: Target, measure: (page: Page, producer) => Promise<void>) {
  const producer = await connect(target);
  await createQueue(producer, QUEUE);
  const browser = await launchChromium();
  await withWindow(browser, queueFlags(QUEUE), target, async (page) => {
    await untilListening(page);
    await measure(page, producer);
  }).finally(() => Promise.all([browser.close(), producer.end()]));
}

// As text, because the TypeScript loader adds calls to a function's body that the page does not have.
// A message posted in an animation frame is handled just after that frame has been painted.
const WATCH_PAINTS = `window.painted = [];
  const rows = [...document.querySelectorAll('section')].find((each) => each.querySelector('h2')?.textContent.startsWith('Rows found'));
  let shown = '';
  new MutationObserver(() => {
    const count = rows.querySelector('.count').textContent;
    if (count === shown || count === '0') return;
    shown = count;
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        while (window.painted.length < Number(count)) window.painted.push(performance.timeOrigin + performance.now());
      };
      port2.postMessage(0);
    });
  }).observe(rows, { subtree: true, childList: true, characterData: true }); null`;

export function painted(target: Target) {
  console.log(`\nCommit to row painted, beside a ${POLL_MS} ms poll that only detects it (${JOBS} jobs)`);
  return inWindow(target, async (page, producer) => {
    await page.evaluate(WATCH_PAINTS);
    const poller = await connect(target);
    const detected: number[] = [];
    const poll = setInterval(async () => {
      const { rowCount } = await poller.query(`SELECT FROM ${QUEUE} WHERE id > $1`, [detected.length]);
      if (rowCount) detected.push(performance.now());
    }, POLL_MS);
    const committed: number[] = [];
    for (let job = 1; job <= JOBS; job++) {
      // Even steps through the interval, so that the poll's median is no matter of luck.
      await pause(((job * 37) % JOBS) * (POLL_MS / JOBS));
      await producer.query(`BEGIN; INSERT INTO ${QUEUE} DEFAULT VALUES; NOTIFY ${QUEUE}, '${job}'`);
      committed.push(await commit(producer));
      await until(() => detected.length === job);
    }
    clearInterval(poll);
    await poller.end();
    await until(() => page.evaluate(`window.painted.length === ${JOBS}`));
    const paints = (await page.evaluate('window.painted')).map(
      (at, job) => at - performance.timeOrigin - committed[job],
    );
    const polls = detected.map((at, job) => at - committed[job]);
    report('Commit to paint; a 200 ms poll', { own: median(paints), baseline: median(polls), most: 0.25 });
  });
}

export function storm(target: Target) {
  const { perSecond, seconds, batches } = STORM;
  console.log(
    `\nThe window at ${perSecond.toLocaleString('en')} hints a second for ${seconds} s, while typing and scrolling`,
  );
  return inWindow(target, async (page, producer) => {
    await page.evaluate(`window.long = []; window.began = performance.now();
      new PerformanceObserver((list) => window.long.push(...list.getEntries().map(({ startTime, duration }) => ({ startTime, duration })))).observe({ type: 'longtask' }); null`);
    const began = performance.now();
    let ringing = true;
    const rung = (async () => {
      for (let batch = 0; batch < seconds * batches; batch++) {
        await pause(began + (batch * 1000) / batches - performance.now());
        await producer.query(
          `SELECT count(pg_notify('${QUEUE}', 'h${batch}-' || n)) FROM generate_series(1, ${perSecond / batches}) n`,
        );
      }
      ringing = false;
    })();
    const keys: number[] = [];
    await page.keyboard.press('/');
    for (let round = 0; ringing; round++) {
      const pressedAt = performance.now();
      await page.keyboard.press(round % 2 ? 'Backspace' : '7');
      await page.evaluate('new Promise(requestAnimationFrame)');
      keys.push(performance.now() - pressedAt);
      await page.mouse.move(200, 500);
      await page.mouse.wheel(0, round % 2 ? 600 : -600);
      await pause(250);
    }
    await rung;
    const rate = Math.round((perSecond * seconds * 1000) / (performance.now() - began));
    const [long, pageBegan] = await page.evaluate('[window.long, window.began]');
    console.log(`  From a key to the next frame: ${short(median(keys))} ms, at ${short(rate)} hints a second`);
    const cause = long
      .slice(0, 2)
      .map(({ startTime, duration }) => `${duration} ms at ${short((startTime - pageBegan) / 1000)} s`)
      .join(', ');
    report('Window tasks over 50 ms, 50,000 hints/s', { own: long.length, unit: '', most: 0, cause });
  });
}
