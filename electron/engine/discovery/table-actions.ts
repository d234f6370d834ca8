import type { Action, Actions } from '../../../shared/profiles/profile.ts';
import { quoteName, quoteTable, quoteText } from '../../../shared/quote.ts';
import type { ColumnRoles } from './column-roles.ts';
import type { Column, TableShape } from './table-shape.ts';
import { STATUS_WORDS } from './words.ts';

type Assignment = [column: Column | undefined, value: string | undefined];
type Meaning = keyof typeof STATUS_WORDS;

const LEASE = "interval '5 minutes'";

/** How the stepper changes a hand-made table's rows. `statuses` are the values known to be in use. */
export function tableActions(shape: TableShape, roles: ColumnRoles, statuses: readonly string[]): Actions {
  const { key, status, doneFlag, pickedUpAt, lockedAt, finishedAt, failedAt, leaseUntil, dueAt, createdAt } = roles;
  const where = `WHERE ${quoteName(key.name)} = $1`;
  const stamp = (column: Column | undefined, offset = ''): Assignment => {
    const time = `clock_timestamp()${offset}`;
    return [column, column?.type === 'int4' ? `floor(extract(epoch FROM ${time}))` : time];
  };
  const clear = (column: Column | undefined): Assignment => [column, column?.nullable ? 'NULL' : undefined];
  const word = (meaning: Meaning) => status && statusWord(status, statuses, meaning);
  const update = (...assignments: Assignment[]): Action => {
    const set = new Map(assignments.flatMap(([column, value]) => (column && value ? [[column.name, value]] : [])));
    const list = [...set].map(([name, value]) => `${quoteName(name)} = ${value}`).join(', ');
    return { sql: list ? `UPDATE ${quoteTable(shape)} SET ${list} ${where}` : null };
  };
  /** Without the word or column that marks a state, no row can be put in it. */
  const marking = (mark: unknown, ...assignments: Assignment[]) => (mark ? update(...assignments) : undefined);
  const letGo = [clear(leaseUntil?.nullable ? leaseUntil : undefined), clear(status ? lockedAt : pickedUpAt)];
  const waiting: Assignment[] = [[status, word('waiting')], ...(leaseUntil ? [stamp(leaseUntil)] : []), ...letGo];
  const keepsFinished = status ?? doneFlag ?? finishedAt;

  const needed: Assignment[] = [[status, word('waiting')], stamp(dueAt), stamp(createdAt), [doneFlag, 'false']];
  if (key.type === 'uuid') needed.push([key, 'gen_random_uuid()']);
  const defaults = needed.flatMap(([column, value]) =>
    column && value && column.default === null && (!column.nullable || column === status) ? [[column.name, value]] : [],
  );
  return {
    insert: {
      defaults: Object.fromEntries(defaults),
      triggerRings: shape.triggers.some(({ onInsert, rings }) => onInsert && rings.length > 0),
    },
    claim: update([status, word('running')], stamp(pickedUpAt), stamp(lockedAt), stamp(leaseUntil, ` + ${LEASE}`)),
    complete: keepsFinished
      ? marking(
          status ? word('done') : true,
          [status, word('done')],
          [doneFlag, 'true'],
          stamp(finishedAt),
          clear(leaseUntil),
        )
      : { sql: `DELETE FROM ${quoteTable(shape)} ${where}` },
    fail: marking(status ? word('failed') : failedAt, [status, word('failed')], stamp(failedAt), clear(leaseUntil)),
    release: marking(status ? word('waiting') : true, ...waiting),
    retry: marking(status ? word('waiting') : failedAt, ...waiting, clear(failedAt), clear(finishedAt), stamp(dueAt)),
  };
}

/** A word that the table already uses or allows. Only free text gets a new one, in the letter case of the others. */
function statusWord(status: Column, statuses: readonly string[], meaning: Meaning): string | undefined {
  const known = status.labels ?? statuses;
  const fitting = known.filter((value) => STATUS_WORDS[meaning].includes(value.trimEnd().toLowerCase()));
  const used = fitting.find((value) => status.default?.includes(quoteText(value))) ?? fitting[0];
  if (used) return quoteText(used);
  if (status.labels || status.checks || !/char|text/.test(status.type)) return undefined;
  const usual = STATUS_WORDS[meaning][0] as string;
  return quoteText(
    known.length > 0 && known.every((value) => value === value.toUpperCase()) ? usual.toUpperCase() : usual,
  );
}
