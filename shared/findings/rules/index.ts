import type { Rule } from '../check.ts';
import { LISTENER_RULES } from './listener/index.ts';
import { hintBeforeRow } from './table/hint-before-row.ts';
import { TABLE_RULES } from './table/index.ts';
import { hintIgnored } from './wake/hint-ignored.ts';
import { missedInWorkerGap } from './wake/missed-in-worker-gap.ts';
import { noListener } from './wake/no-listener.ts';
import { oneClaimPerHint } from './wake/one-claim-per-hint.ts';
import { pollOnly } from './wake/poll-only.ts';
import { scheduledSilent } from './wake/scheduled-silent.ts';
import { slowProducer } from './wake/slow-producer.ts';
import { workersBusy } from './wake/workers-busy.ts';
import { inspectedBeforeListen } from './wire/inspected-before-listen.ts';
import { noInspectionAfterReconnect } from './wire/no-inspection-after-reconnect.ts';
import { noListenAfterReconnect } from './wire/no-listen-after-reconnect.ts';

/** Most telling first. Live, a finding gives way to earlier ones that account for all of its jobs. */
export const RULES: readonly Rule[] = [
  missedInWorkerGap,
  noListenAfterReconnect,
  noInspectionAfterReconnect,
  inspectedBeforeListen,
  ...LISTENER_RULES,
  ...TABLE_RULES,
  hintBeforeRow,
  oneClaimPerHint,
  hintIgnored,
  pollOnly,
  scheduledSilent,
  workersBusy,
  slowProducer,
  noListener,
];
