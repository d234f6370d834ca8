import { setTimeout as delay } from 'node:timers/promises';
import type { Change } from '../../../shared/ledger/entries.ts';
import { UserError } from '../../../shared/user-error.ts';
import { resolveTarget } from '../../engine/connect/target.ts';
import type { QueueRequest } from '../../engine/session/options.ts';
import { Session } from '../../engine/session/session.ts';
import { wantsColour } from './output/colour.ts';
import type { Format } from './output/format.ts';
import { JsonLines } from './output/json-lines.ts';
import { LineWriter } from './output/line-writer.ts';
import { ReadableLines } from './output/readable-lines.ts';
import { dieBy, stopRequested, suspendOnCtrlZ } from './signals.ts';

interface WatchRequest {
  connection: string | undefined;
  queue: QueueRequest;
  passive?: boolean;
  reconcileMs?: number;
  durationMs?: number;
  json?: boolean;
}

const STDOUT = 1;
/** How long a reader has, after a signal, to take the lines that are waiting. */
const LAST_LINES_MS = 5_000;

export async function watch({ connection, queue, passive, reconcileMs, durationMs, json }: WatchRequest) {
  if (queue.table === undefined && queue.channels.length === 0) {
    throw new UserError('There is nothing to watch; name a job table with --table, a channel with --channel, or both.');
  }
  const target = resolveTarget(connection, process.env);
  const session = new Session({ target, queue, passive, rhythm: reconcileMs ? { reconcileMs } : {} });
  const format: Format = json ? new JsonLines() : new ReadableLines(wantsColour(STDOUT, process.env));
  const output = new LineWriter(STDOUT, (count) => format.dropped(count, Date.now()));
  const print = (changes: readonly Change[]) => {
    for (const line of format.changes(changes)) output.write(line);
  };

  const stopped = stopRequested();
  void stopped.then((signal) => setTimeout(dieBy, LAST_LINES_MS, signal).unref());
  suspendOnCtrlZ(session);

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
