import type { Rule } from '../../check.ts';
import { channelCase } from './channel-case.ts';
import { channelMismatch } from './channel-mismatch.ts';
import { channelTooLong } from './channel-too-long.ts';
import { halfOpen } from './half-open.ts';
import { idleSessionTimeout } from './idle-session-timeout.ts';
import { listenUncommitted } from './listen-uncommitted.ts';
import { listenerInTransaction } from './listener-in-transaction.ts';
import { listenerNotReading } from './listener-not-reading.ts';
import { noPrivilege } from './no-privilege.ts';
import { notifyCommitLock } from './notify-commit-lock.ts';
import { queuePressure } from './queue-pressure.ts';
import { standby } from './standby.ts';
import { transactionPooler } from './transaction-pooler.ts';
import { wrongDatabase } from './wrong-database.ts';

/** Most telling first. */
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
