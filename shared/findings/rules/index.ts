import type { Rule } from '../check.ts';
import { channelCase } from './listener/channel-case.ts';
import { channelMismatch } from './listener/channel-mismatch.ts';
import { channelTooLong } from './listener/channel-too-long.ts';
import { halfOpen } from './listener/half-open.ts';
import { idleSessionTimeout } from './listener/idle-session-timeout.ts';
import { listenUncommitted } from './listener/listen-uncommitted.ts';
import { listenerInTransaction } from './listener/listener-in-transaction.ts';
import { listenerNotReading } from './listener/listener-not-reading.ts';
import { noPrivilege } from './listener/no-privilege.ts';
import { notifyCommitLock } from './listener/notify-commit-lock.ts';
import { queuePressure } from './listener/queue-pressure.ts';
import { standby } from './listener/standby.ts';
import { transactionPooler } from './listener/transaction-pooler.ts';
import { wrongDatabase } from './listener/wrong-database.ts';
import { claimIndexMissing } from './table/claim-index-missing.ts';
import { claimRolledBack } from './table/claim-rolled-back.ts';
import { hintBeforeRow } from './table/hint-before-row.ts';
import { leaseExpired } from './table/lease-expired.ts';
import { notDurable } from './table/not-durable.ts';
import { payloadCarriesData, payloadTooLarge } from './table/payloads.ts';
import { preparedTransaction } from './table/prepared-transaction.ts';
import { rowLocked } from './table/row-locked.ts';
import { rowSecurity } from './table/row-security.ts';
import { runningTooLong } from './table/running-too-long.ts';
import { tableLocked } from './table/table-locked.ts';
import { tableUnreadable } from './table/table-unreadable.ts';
import { timeZoneMismatch } from './table/time-zone-mismatch.ts';
import { triggerDisabled } from './table/trigger-disabled.ts';
import { triggerInsertOnly } from './table/trigger-insert-only.ts';
import { triggerMissing } from './table/trigger-missing.ts';
import { vacuumHeldBack } from './table/vacuum-held-back.ts';
import { noListenAfterReconnect } from './wire/no-listen-after-reconnect.ts';
import { inspectedBeforeListen, noInspectionAfterReconnect } from './wire/rescan.ts';

export const LISTENER_RULES: readonly Rule[] = [
  standby,
  listenUncommitted,
  channelCase,
  channelMismatch,
  wrongDatabase,
  listenerNotReading,
  listenerInTransaction,
  notifyCommitLock,
  transactionPooler,
  idleSessionTimeout,
  queuePressure,
  channelTooLong,
  halfOpen,
  noPrivilege,
];

export const TABLE_RULES: readonly Rule[] = [
  tableLocked,
  tableUnreadable,
  triggerDisabled,
  rowSecurity,
  preparedTransaction,
  rowLocked,
  claimRolledBack,
  triggerMissing,
  triggerInsertOnly,
  leaseExpired,
  runningTooLong,
  timeZoneMismatch,
  vacuumHeldBack,
  hintBeforeRow,
  payloadTooLarge,
  payloadCarriesData,
  notDurable,
  claimIndexMissing,
];

/** Most telling first. Live, a finding gives way to earlier ones that account for all of its jobs. */
export const RULES: readonly Rule[] = [
  noListenAfterReconnect,
  noInspectionAfterReconnect,
  inspectedBeforeListen,
  ...LISTENER_RULES,
  ...TABLE_RULES,
];

/** The codes that a worker can earn just by being held at a breakpoint. */
export const MISLED_BY_A_PAUSE: ReadonlySet<string> = new Set(
  [
    noListenAfterReconnect,
    listenUncommitted,
    listenerNotReading,
    listenerInTransaction,
    halfOpen,
    tableLocked,
    rowLocked,
    claimRolledBack,
    leaseExpired,
    runningTooLong,
    vacuumHeldBack,
  ].map(({ code }) => code),
);
