import { requalify } from '../../../profiles/columns.ts';
import type { Profile } from '../../../profiles/profile.ts';
import { quoteName, quoteTable, quoteText } from '../../../quote.ts';
import type { Situation } from '../../situation.ts';
import { partOf } from './common.ts';

export function ringNow({ channels, ledger }: Situation, jobs: readonly string[]): string {
  if (channels.length === 0) return '-- Then NOTIFY the channel that the workers listen to.';
  const each = ledger.profile?.payload === 'id' && jobs.length > 0;
  const payload = each ? `id) FROM unnest(ARRAY[${jobs.map(quoteText).join(', ')}]) id` : "'')";
  return channels.map((channel) => `SELECT pg_notify(${quoteText(channel)}, ${payload};`).join('\n');
}

/** A trigger that rings for new rows, or for those that an update leaves ready. */
export function createRing({ channels, survey }: Situation, profile: Profile, event: 'INSERT' | 'UPDATE'): string {
  if (channels.length === 0) return "Name the workers' channel with --channel to get the trigger's SQL.";
  const { table, key } = profile;
  const ring = quoteTable({ ...table, name: `doorbell_ring_${table.name}` });
  const payload = profile.payload === 'id' ? `NEW.${quoteName(key.column)}::text` : "''";
  const body = `BEGIN ${channels.map((channel) => `PERFORM pg_notify(${quoteText(channel)}, ${payload});`).join(' ')} RETURN NULL; END`;
  // A retry may leave its old lease in place, so the condition asks nothing about times.
  const waiting = partOf(survey, 'claim')?.waiting ?? profile.claimable;
  const when = event === 'UPDATE' ? `\n  WHEN (${requalify(waiting, 'NEW.')})` : '';
  return [
    `CREATE OR REPLACE FUNCTION ${ring}() RETURNS trigger LANGUAGE plpgsql`,
    `  AS ${body.includes('$') ? quoteText(body) : `$$ ${body} $$`};`,
    `CREATE TRIGGER doorbell_ring_on_${event.toLowerCase()} AFTER ${event} ON ${quoteTable(table)} FOR EACH ROW${when}`,
    `  EXECUTE FUNCTION ${ring}();`,
  ].join('\n');
}
