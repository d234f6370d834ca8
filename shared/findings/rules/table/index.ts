import type { Rule } from '../../check.ts';
import { claimIndexMissing } from './claim-index-missing.ts';
import { claimRolledBack } from './claim-rolled-back.ts';
import { leaseExpired } from './lease-expired.ts';
import { notDurable } from './not-durable.ts';
import { payloadCarriesData, payloadTooLarge } from './payloads.ts';
import { preparedTransaction } from './prepared-transaction.ts';
import { rowLocked } from './row-locked.ts';
import { rowSecurity } from './row-security.ts';
import { runningTooLong } from './running-too-long.ts';
import { tableLocked } from './table-locked.ts';
import { triggerDisabled } from './trigger-disabled.ts';
import { triggerInsertOnly } from './trigger-insert-only.ts';
import { triggerMissing } from './trigger-missing.ts';
import { vacuumHeldBack } from './vacuum-held-back.ts';

export const TABLE_RULES: Rule[] = [
  tableLocked,
  triggerDisabled,
  rowSecurity,
  preparedTransaction,
  rowLocked,
  claimRolledBack,
  triggerMissing,
  triggerInsertOnly,
  leaseExpired,
  runningTooLong,
  vacuumHeldBack,
  payloadTooLarge,
  payloadCarriesData,
  notDurable,
  claimIndexMissing,
];
