import { type Profile, tableLabel } from '../../../shared/profiles/profile.ts';
import { quoteName, quoteText } from '../postgres/quote.ts';
import type { QueueRequest } from '../session/options.ts';
import type { ColumnRoles } from './column-roles.ts';
import type { Column, Index, TableShape } from './table-shape.ts';
import { carriesKey, fires } from './triggers.ts';
import { isWaitingWord, STATUS_WORDS } from './words.ts';

// now() is older than the snapshot, and would call a row that was just inserted "not due".
const NOW = 'statement_timestamp()';
const SERVER_CLOCK = /^(now\(\)|CURRENT_TIMESTAMP|(clock|statement|transaction)_timestamp\(\))$/;

const sql = (column: Column) => `j.${quoteName(column.name)}`;
const oneOf = (values: readonly string[]) => `IN (${values.map(quoteText).join(', ')})`;

/** The profile of a hand-made table. `spellings` are the waiting statuses known to be in use, exactly as stored. */
export function tableProfile(
  shape: TableShape,
  roles: ColumnRoles,
  spellings: string[],
  request: QueueRequest,
): Profile {
  const { key, keyType, createdAt } = roles;
  const leads = (column: Column) =>
    shape.indexes.some(({ columns, predicate }) => columns[0]?.name === column.name && predicate === null);
  const field = (column: Column | undefined) => column && sql(column);
  const newest = keyType === 'integer' && leads(key) ? 'key' : createdAt && leads(createdAt) ? 'createdAt' : null;
  return {
    version: 1,
    name: tableLabel({ table: shape }),
    table: { schema: shape.schema, name: shape.name },
    key: { column: key.name, type: keyType },
    state: stateOf(roles),
    claimable: claimableOf(shape, roles, spellings),
    order: orderOf(shape, roles),
    newest,
    fields: {
      status: field(roles.status),
      value: field(roles.value),
      createdAt: field(createdAt),
      dueAt: field(roles.dueAt),
      pickedUpAt: field(roles.pickedUpAt),
      finishedAt: field(roles.finishedAt),
      leaseUntil: field(roles.leaseUntil),
    },
    createdAtIsServerTime: createdAt?.type === 'timestamptz' && SERVER_CLOCK.test(createdAt.default ?? ''),
    ...bellOf(shape, key, request),
  };
}

function stateOf(roles: ColumnRoles): string {
  const { status, dueAt, leaseUntil } = roles;
  const leased = leaseUntil && `WHEN ${sql(leaseUntil)} > ${NOW} THEN 'running'`;
  const early = dueAt && `WHEN ${sql(dueAt)} > ${NOW} THEN 'scheduled'`;
  const cases = (...whens: (string | undefined)[]) =>
    whens.some(Boolean) ? `CASE ${whens.filter(Boolean).join(' ')} ELSE 'ready' END` : "'ready'::text";
  if (!status) {
    const { done, taken } = marksOf(roles);
    return cases(done && `WHEN ${done} THEN 'done'`, taken && `WHEN ${taken} THEN 'running'`, leased, early);
  }
  // One array constant for each state: the planner reads it far faster than a list.
  const whens = Object.entries(STATUS_WORDS).map(([state, words]) => {
    const outcome = state === 'waiting' ? cases(leased, early) : `'${state}'`;
    return `WHEN ${folded(status)} = ANY ('{${words.join(',')}}') THEN ${outcome}`;
  });
  return `CASE ${whens.join('\n    ')}\n    ELSE 'unknown' END`;
}

function folded(status: Column): string {
  return `lower(${sql(status)}::text COLLATE "C")`;
}

/** How a table with no status shows that a job is finished or taken. With neither, finished rows are deleted. */
function marksOf({ doneFlag, finishedAt, pickedUpAt, leaseUntil }: ColumnRoles) {
  return {
    done: doneFlag ? `${sql(doneFlag)} IS TRUE` : finishedAt && `${sql(finishedAt)} IS NOT NULL`,
    notDone: doneFlag
      ? doneFlag.nullable
        ? `${sql(doneFlag)} IS NOT TRUE`
        : `NOT ${sql(doneFlag)}`
      : finishedAt && `${sql(finishedAt)} IS NULL`,
    taken: pickedUpAt && !leaseUntil ? `${sql(pickedUpAt)} IS NOT NULL` : undefined,
    notTaken: pickedUpAt && !leaseUntil ? `${sql(pickedUpAt)} IS NULL` : undefined,
  };
}

function claimableOf(shape: TableShape, roles: ColumnRoles, spellings: string[]): string {
  const { status, dueAt, leaseUntil } = roles;
  const past = (time: Column | undefined) =>
    time && (time.nullable ? `(${sql(time)} IS NULL OR ${sql(time)} <= ${NOW})` : `${sql(time)} <= ${NOW}`);
  const { notDone, notTaken } = marksOf(roles);
  const waiting = status ? [waitingStatus(shape, status, spellings)] : [notDone, notTaken];
  return [...waiting, past(dueAt), past(leaseUntil)].filter(Boolean).join(' AND ') || 'true';
}

/** An index serves only exact values, so where there is one, name the values in use and no others. */
function waitingStatus(shape: TableShape, status: Column, spellings: string[]): string {
  const exact =
    status.labels?.filter(isWaitingWord) ?? (shape.indexes.some((index) => filters(index, status)) ? spellings : []);
  return exact.length > 0 ? `${sql(status)} ${oneOf(exact)}` : `${folded(status)} ${oneOf(STATUS_WORDS.waiting)}`;
}

function filters({ columns, predicate }: Index, column: Column): boolean {
  return columns[0]?.name === column.name || (predicate?.includes(column.name) ?? false);
}

/** The literals in SQL that the server has printed. */
export function literalsIn(printed: string | null): string[] {
  return [...(printed ?? '').matchAll(/'((?:[^']|'')*)'/g)].map(([, text = '']) => text.replaceAll("''", "'"));
}

/** The order of the index that was made for the claim, if there is one; otherwise oldest first. */
function orderOf(
  shape: TableShape,
  { key, keyType, status, doneFlag, finishedAt, dueAt, createdAt }: ColumnRoles,
): string {
  const marker = status ?? doneFlag ?? finishedAt;
  const servesClaim = (index: Index) =>
    marker &&
    filters(index, marker) &&
    (!status || !index.predicate || literalsIn(index.predicate).some(isWaitingWord));
  const orderable = new Set([key, dueAt, createdAt].map((column) => column?.name));
  const indexed = shape.indexes
    .filter(servesClaim)
    .map(({ columns }) => columns.filter(({ name }) => name !== marker?.name))
    .find(
      (columns) =>
        columns.length > 0 && columns.every(({ name }) => name && (orderable.has(name) || /priority/i.test(name))),
    );
  if (indexed) {
    const terms = indexed.map(({ name, descending, nullsFirst }) => {
      const nulls = descending === nullsFirst ? '' : ` NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
      return `j.${quoteName(name as string)}${descending ? ' DESC' : ''}${nulls}`;
    });
    return terms.join(', ');
  }
  const time = dueAt ?? (keyType === 'integer' ? undefined : createdAt);
  return time ? `${sql(time)}, ${sql(key)}` : sql(key);
}

function bellOf(
  shape: TableShape,
  key: Column,
  request: QueueRequest,
): Pick<Profile, 'channels' | 'payload' | 'promise'> {
  const ringing = shape.triggers
    .filter(({ onInsert }) => onInsert)
    .flatMap((trigger) => trigger.rings.map((ring) => ({ ...ring, fires: fires(trigger) })));
  const channels =
    request.channels.length > 0 ? request.channels : [...new Set(ringing.flatMap(({ channel }) => channel ?? []))];
  const heard = ringing.filter(({ channel }) => channel !== null && channels.includes(channel));
  const idPayloads = heard.length > 0 && heard.every((ring) => carriesKey(ring, key.name));
  return {
    channels,
    payload: request.payload ?? (idPayloads ? 'id' : 'opaque'),
    promise: { on: ['insert'], sameTransaction: heard.some((ring) => ring.fires) },
  };
}
