import type { Rule } from '../findings/check.ts';
import { channelCase } from '../findings/rules/listener/channel-case.ts';
import { channelMismatch } from '../findings/rules/listener/channel-mismatch.ts';
import { channelTooLong } from '../findings/rules/listener/channel-too-long.ts';
import { halfOpen } from '../findings/rules/listener/half-open.ts';
import { idleSessionTimeout } from '../findings/rules/listener/idle-session-timeout.ts';
import { listenUncommitted } from '../findings/rules/listener/listen-uncommitted.ts';
import { listenerInTransaction } from '../findings/rules/listener/listener-in-transaction.ts';
import { listenerNotReading } from '../findings/rules/listener/listener-not-reading.ts';
import { noPrivilege } from '../findings/rules/listener/no-privilege.ts';
import { notifyCommitLock } from '../findings/rules/listener/notify-commit-lock.ts';
import { queuePressure } from '../findings/rules/listener/queue-pressure.ts';
import { standby } from '../findings/rules/listener/standby.ts';
import { transactionPooler } from '../findings/rules/listener/transaction-pooler.ts';
import { wrongDatabase } from '../findings/rules/listener/wrong-database.ts';
import { claimIndexMissing } from '../findings/rules/table/claim-index-missing.ts';
import { claimRolledBack } from '../findings/rules/table/claim-rolled-back.ts';
import { hintBeforeRow } from '../findings/rules/table/hint-before-row.ts';
import { leaseExpired } from '../findings/rules/table/lease-expired.ts';
import { notDurable } from '../findings/rules/table/not-durable.ts';
import { payloadCarriesData, payloadTooLarge } from '../findings/rules/table/payloads.ts';
import { preparedTransaction } from '../findings/rules/table/prepared-transaction.ts';
import { rowLocked } from '../findings/rules/table/row-locked.ts';
import { rowSecurity } from '../findings/rules/table/row-security.ts';
import { runningTooLong } from '../findings/rules/table/running-too-long.ts';
import { tableLocked } from '../findings/rules/table/table-locked.ts';
import { tableUnreadable } from '../findings/rules/table/table-unreadable.ts';
import { timeZoneMismatch } from '../findings/rules/table/time-zone-mismatch.ts';
import { triggerDisabled } from '../findings/rules/table/trigger-disabled.ts';
import { triggerInsertOnly } from '../findings/rules/table/trigger-insert-only.ts';
import { triggerMissing } from '../findings/rules/table/trigger-missing.ts';
import { vacuumHeldBack } from '../findings/rules/table/vacuum-held-back.ts';
import { noListenAfterReconnect } from '../findings/rules/wire/no-listen-after-reconnect.ts';
import { inspectedBeforeListen, noInspectionAfterReconnect } from '../findings/rules/wire/rescan.ts';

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

/** Most important first. A live finding is hidden when earlier ones account for all of its jobs. */
export const RULES: readonly Rule[] = [
  noListenAfterReconnect,
  noInspectionAfterReconnect,
  inspectedBeforeListen,
  ...LISTENER_RULES,
  ...TABLE_RULES,
];

/** Findings that a breakpoint can cause in a healthy worker. */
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
