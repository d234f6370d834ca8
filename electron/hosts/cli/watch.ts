import { setTimeout as delay } from 'node:timers/promises';
import { streamLedger } from './ledger-stream.ts';
import type { SessionFlags } from './options.ts';
import { sessionOf } from './session.ts';

export type WatchFlags = SessionFlags & { json?: boolean; for?: number };

export async function watch(connection: string | undefined, flags: WatchFlags): Promise<void> {
  const timeUp = () => (flags.for === undefined ? [] : [delay(flags.for, undefined, { ref: false })]);
  await streamLedger(await sessionOf(connection, flags), {
    json: flags.json,
    run: ({ interrupted }) => Promise.race([interrupted, ...timeUp()]),
  });
}
