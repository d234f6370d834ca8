import type { RowEntry } from '../../../ledger/entries.ts';
import { requalify } from '../../../profiles/columns.ts';
import type { Profile } from '../../../profiles/profile.ts';
import { quoteName, quoteTable, quoteText } from '../../../quote.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { duration, jobsThat } from '../../wording.ts';
import { noneFound, PATIENCE_MS, withoutRows } from '../wake/common.ts';
import { partOf, stuckJobs } from './common.ts';
import { ringNow } from './remedies.ts';

export const leaseExpired: Rule = {
  code: 'lease-expired',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const { ledger, now } = situation;
    const profile = ledger.profile as Profile;
    const running = [...ledger.rows.unsettled].filter(({ fact }) => fact.state === 'running');
    if (!profile.fields.leaseUntil && running.length > 0)
      return unknown('Jobs are running, but the table keeps no lease.');
    // Without a status, a row is ready again as soon as its lease ends.
    const leased = profile.fields.status ? running : stuckJobs(situation).map(({ row }) => row);
    const rows = leased.filter(({ fact }) => fact.leaseExpired && fact.leaseUntil !== null && !fact.holder);
    if (rows.length === 0) return noneFound(situation, pass('No job is seen past its lease.'));
    const longest = rows.reduce((most, { fact }) => Math.max(most, now - (fact.leaseUntil ?? now)), 0);
    const jobs = rows.map(({ id }) => id);
    return {
      status: 'warn',
      basis: 'observed',
      quiet: longest < PATIENCE_MS,
      summary: `${jobsThat(rows.length, 'is past its', 'are past their')} lease, and expiry sends no hint.`,
      evidence: [
        `The oldest lease ended ${duration(longest)} ago, by the server's clock.`,
        'The worker may be slow and not dead, so a job that is requeued could run twice.',
      ],
      remedy: [
        '-- Only if their workers are gone. For the future, run a reaper that requeues and rings, and renew long leases.',
        ...requeue(rows, situation, profile),
        ringNow(situation, jobs),
      ].join('\n'),
      jobs,
    };
  },
};

function requeue(rows: readonly RowEntry[], { survey }: Situation, { table, key, fields }: Profile): string[] {
  if (!fields.status) return [];
  const waiting = partOf(survey, 'claim')?.waitingStatus;
  if (!waiting) return ['-- Set their status back to the waiting one, then:'];
  const status = requalify(fields.status);
  const list = (values: string[]) => [...new Set(values)].map(quoteText).join(', ');
  return [
    `UPDATE ${quoteTable(table)} SET ${status} = ${quoteText(waiting)}`,
    `  WHERE ${quoteName(key.column)} IN (${list(rows.map(({ id }) => id))})`,
    `    AND ${status} IN (${list(rows.map(({ fact }) => fact.status ?? ''))}) AND ${requalify(fields.leaseUntil ?? '')} < now();`,
  ];
}
