import { setTimeout as delay } from 'node:timers/promises';
import type { Change } from '../../../shared/ledger/entries.ts';
import type { SessionFlags } from './options.ts';
import { wantsColour } from './output/colour.ts';
import type { Format } from './output/format.ts';
import { JsonLines } from './output/json-lines.ts';
import { LineWriter, STDOUT } from './output/line-writer.ts';
import { ReadableLines } from './output/readable-lines.ts';
import { sessionOf } from './session.ts';
import { dieBy, stopRequested } from './signals.ts';

export type WatchFlags = SessionFlags & { json?: boolean; for?: number };

/** How long a reader has, after a signal, to take the lines that are waiting. */
const LAST_LINES_MS = 5_000;

export async function watch(connection: string | undefined, flags: WatchFlags): Promise<void> {
  const { json, for: durationMs } = flags;
  const session = sessionOf(connection, flags);
  const format: Format = json ? new JsonLines() : new ReadableLines(wantsColour(STDOUT, process.env));
  const output = new LineWriter(STDOUT, (count) => format.dropped(count, Date.now()));
  const print = (changes: readonly Change[]) => {
    for (const line of format.changes(changes)) output.write(line);
  };

  const stopped = stopRequested();
  void stopped.then((signal) => setTimeout(dieBy, LAST_LINES_MS, signal).unref());

  // Held back until the start has succeeded, so that bad input leaves stdout empty.
  const early: Change[][] = [];
  const stopHolding = session.subscribe((changes) => early.push([...changes]));
  try {
    const started = await Promise.race([session.start().then(() => true), stopped.then(() => false)]);
    stopHolding();
    if (started) {
      for (const line of format.heading(session.info, session.ledger.profile, session.ledger.listener.channels))
        output.write(line);
      for (const changes of early.splice(0)) print(changes);
      session.subscribe(print);
      const timeUp = durationMs === undefined ? [] : [delay(durationMs, undefined, { ref: false })];
      await whileAlive(Promise.race([stopped, output.closed, ...timeUp]));
    }
  } finally {
    await session.close();
  }
  await output.end(format.summary(session.ledger.totals, Date.now()));
}

/** Between Ctrl-Z and the reconnect there may be no socket or timer to keep Node running. */
async function whileAlive(ending: Promise<unknown>): Promise<void> {
  const keepAlive = setInterval(() => {}, 2 ** 30);
  await ending;
  clearInterval(keepAlive);
}
