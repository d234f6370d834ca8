import type { Action, Actions } from '../../../shared/profiles/profile.ts';
import { quoteName, quoteTable, quoteText } from '../../../shared/quote.ts';
import { mayMarkEnd } from './bars.ts';
import { type ColumnRoles, isCalendar, isNumber, isOutcome } from './column-roles.ts';
import type { Column, TableShape } from './table-shape.ts';
import { meaningOf, STATUS_WORDS } from './words.ts';

type Assignment = [column: Column | undefined, value: string | undefined];
type KnownMeaning = keyof typeof STATUS_WORDS;

const LEASE = "interval '5 minutes'";

/** How the stepper changes a hand-made table's rows. `statuses` are the values known to be in use. */
export function tableActions(shape: TableShape, roles: ColumnRoles, statuses: readonly string[]): Actions {
  const {
    key,
    status,
    doneFlag,
    failedFlag,
    cancelledFlag,
    takenFlag,
    worker,
    owner,
    pickedUpAt,
    lockedAt,
    finishedAt,
    failedAt,
    cancelledAt,
    leaseUntil,
    dueAt,
    createdAt,
  } = roles;
  const where = `WHERE ${quoteName(key.name)} = $1`;
  /** A number wider than an integer may count in any unit, so it is never written. */
  const stamp = (column: Column | undefined, offset = ''): Assignment => {
    const time = `clock_timestamp()${offset}`;
    if (column && isNumber(column) && column.type !== 'int4') return [column, undefined];
    return [column, column?.type === 'int4' ? `floor(extract(epoch FROM ${time}))` : time];
  };
  const clear = (column: Column | undefined): Assignment => {
    if (!column || column.nullable) return [column, 'NULL'];
    if (isCalendar(column) || column.default === null) return [column, undefined];
    return [column, isNumber(column) ? '0' : /char|text/.test(column.type) ? "''" : undefined];
  };
  const flag = (column: Column | undefined, on: boolean): Assignment => {
    if (column && !on && isOutcome(column)) return clear(column);
    return [column, String(column?.type === 'bool' ? on : Number(on))];
  };
  const word = (meaning: KnownMeaning) => status && statusWord(status, statuses, meaning, roles.corrected);
  const update = (...assignments: Assignment[]): Action => {
    const set = new Map(assignments.flatMap(([column, value]) => (column && value ? [[column.name, value]] : [])));
    const list = [...set].map(([name, value]) => `${quoteName(name)} = ${value}`).join(', ');
    return { sql: list ? `UPDATE ${quoteTable(shape)} SET ${list} ${where}` : null };
  };
  /** Without the word or column that marks a state, no row can be put in it. */
  const marking = (mark: unknown, ...assignments: Assignment[]) => (mark ? update(...assignments) : undefined);
  const letGo = [
    stamp(leaseUntil),
    ...[leaseUntil, lockedAt, owner].map(clear).filter(([, value]) => value),
    flag(takenFlag, false),
  ];
  // Without a status, a worker's id is what marks the claim.
  const holder = status || !worker || !/id$|by$|name$/i.test(worker.name) ? undefined : worker;
  const waiting: Assignment[] = [[status, word('waiting')], clear(pickedUpAt), clear(holder), ...letGo];
  const signed = [owner, holder].map(
    (column): Assignment => [column, column && /char|text/.test(column.type) ? "'doorbell'" : undefined],
  );
  const canFinish = status ? word('done') : (doneFlag ?? stamp(finishedAt)[1]);
  const remove: Action = unexplained(shape, roles) ?? { sql: `DELETE FROM ${quoteTable(shape)} ${where}` };

  const needed: Assignment[] = [
    [status, word('waiting')],
    stamp(dueAt),
    stamp(createdAt),
    ...[doneFlag, failedFlag, cancelledFlag, takenFlag].map((column) => flag(column, false)),
  ];
  if (key.type === 'uuid') needed.push([key, 'gen_random_uuid()']);
  const defaults = needed.flatMap(([column, value]) =>
    column && value && column.default === null && (!column.nullable || column === status) ? [[column.name, value]] : [],
  );
  return {
    insert: {
      defaults: Object.fromEntries(defaults),
      triggerRings: shape.triggers.some(({ onInsert, rings }) => onInsert && rings.length > 0),
    },
    claim: update(
      [status, word('running')],
      ...signed,
      flag(takenFlag, true),
      stamp(pickedUpAt),
      stamp(lockedAt),
      stamp(leaseUntil, ` + ${LEASE}`),
    ),
    complete:
      (status ?? doneFlag ?? finishedAt)
        ? marking(canFinish, [status, word('done')], flag(doneFlag, true), stamp(finishedAt), ...letGo)
        : remove,
    fail: marking(
      status ? word('failed') : (failedFlag ?? (failedAt && stamp(failedAt)[1])),
      [status, word('failed')],
      stamp(failedAt),
      flag(failedFlag, true),
      ...letGo,
    ),
    release: marking(status ? word('waiting') : true, ...waiting),
    retry: marking(
      status ? word('waiting') : (failedAt ?? cancelledAt ?? failedFlag ?? cancelledFlag),
      ...waiting,
      ...[failedAt, cancelledAt, finishedAt].map(clear),
      ...[doneFlag, failedFlag, cancelledFlag].map((column) => flag(column, false)),
      stamp(dueAt),
    ),
  };
}

/** Deleting is a guess, and too grave a one while some other column might be what marks a job as finished. */
function unexplained({ columns }: TableShape, roles: ColumnRoles): Action | undefined {
  const explained = new Set<unknown>(Object.values(roles));
  const column = columns.find(
    (each) =>
      /deleted/i.test(each.name) ||
      (!explained.has(each) &&
        (mayMarkEnd(each) || /^(bool|timestamp)/.test(each.type) || /(_at|At)$/.test(each.name))),
  );
  return (
    column && {
      advice: `Doorbell cannot tell whether a finished job is deleted or marked in "${column.name}", so it does neither.`,
    }
  );
}

/** A word that the table already uses or allows. Free text gets a new one only if all its others are understood. */
function statusWord(
  status: Column,
  statuses: readonly string[],
  meaning: KnownMeaning,
  corrected: ColumnRoles['corrected'],
): string | undefined {
  const known = status.labels ?? statuses;
  const fitting = known.filter((value) => meaningOf(value, corrected) === meaning);
  const used = fitting.find((value) => status.default?.includes(quoteText(value))) ?? fitting[0];
  if (used) return quoteText(used);
  const understood = !corrected?.size && known.every((value) => meaningOf(value) !== 'unknown');
  if (status.labels || status.checks || !understood || !/char|text/.test(status.type)) return undefined;
  const usual = STATUS_WORDS[meaning][0] as string;
  return quoteText(
    known.length > 0 && known.every((value) => value === value.toUpperCase()) ? usual.toUpperCase() : usual,
  );
}
