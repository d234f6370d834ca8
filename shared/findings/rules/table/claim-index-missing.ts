import type { Profile } from '../../../profiles/profile.ts';
import { quoteTable } from '../../../quote.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { count, duration } from '../../wording.ts';
import { given } from './common.ts';

/** Below this, the planner may scan even when the index exists, and the scan costs little. */
const LARGE_ROWS = 10_000;

export const claimIndexMissing: Rule = {
  code: 'claim-index-missing',
  seen: 'snapshot',
  check: given(['claim'], ({ claim: { steps, scannedRows, index, partitioned } }, { ledger }, profile) => {
    if (ledger.rowSecurity) return unknown("Row security changes this role's plan, so it may not be the workers'.");
    if (scannedRows < LARGE_ROWS) return pass('Finding the next job scans no large table.', 'inferred');
    if (index === null && !profile.library)
      return unknown('No waiting status is in use yet, so the claim cannot be planned.');
    const restMs = ledger.inspection?.restMs;
    const backedOff = restMs
      ? ` Doorbell has backed off, and reads the head of the queue only every ${duration(restMs)}.`
      : '';
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: !restMs,
      summary: `Finding the next job reads about ${count(scannedRows, 'row')}, with no index to narrow them.${backedOff}`,
      evidence: [
        `The plan is ${steps.join(' over ')}.`,
        "That is the claim as Doorbell infers it from the table; the workers' own may differ.",
      ],
      remedy: remedyFor(profile, index, partitioned),
      jobs: [],
    };
  }),
};

function remedyFor({ library, name, table }: Profile, index: string | null, partitioned: boolean): string {
  if (library)
    return `Run ANALYZE ${quoteTable(table)}; and check that it has every index that ${name}'s migrations create.`;
  return partitioned
    ? `-- A partitioned table cannot be indexed concurrently, so this blocks writes while it runs.\nCREATE INDEX ON ${quoteTable(table)} ${index};`
    : `CREATE INDEX CONCURRENTLY ON ${quoteTable(table)} ${index};`;
}
