import type { Change } from '../../../shared/findings/finding.ts';
import { withinQueue } from '../../../shared/findings/finding.ts';
import type { Ledger } from '../../../shared/ledger/ledger.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Session } from '../../engine/session/session.ts';
import { tell } from './output/tell.ts';

const NAMED_QUEUES = 20;

/** The name as the table spells it. A queue with no job in sight may only be empty, so that is no error. */
export function findQueue({ ledger, diagnosis }: Session, typed: string): string {
  if (!ledger.profile?.fields.queue)
    throw new UserError(
      'No column is known to name the queue of a job; leave --queue out, or use a profile that has one.',
    );
  const seen = [...diagnosis.waits.queues, ...ledger.rows.list.map(({ fact }) => fact)];
  const names = [...new Set(seen.flatMap(({ queue }) => queue ?? []))];
  const alike = names.filter((name) => name.trim().toLowerCase() === typed.trim().toLowerCase());
  if (names.includes(typed)) return typed;
  if (alike.length === 1) return alike[0] as string;
  const others = names.length > 0 ? ` Seen: ${names.slice(0, NAMED_QUEUES).join(', ')}.` : '';
  tell(`No job of the queue "${typed}" has been seen.${others}`);
  return typed;
}

/** Leaves out what is known to belong to other queues. Hints and connections belong to all. */
export function changesOfQueue(changes: readonly Change[], queue: string, ledger: Ledger): Change[] {
  return changes.flatMap((change): Change | Change[] => {
    if (change.type === 'finding' || change.type === 'finding-ended') return withinQueue(change, queue, ledger) ?? [];
    return 'id' in change && ledger.rows.get(change.id)?.fact.queue !== queue ? [] : change;
  });
}
