import { fires } from '../../../shared/evidence/table-survey.ts';
import { type Profile, tableLabel } from '../../../shared/profiles/profile.ts';
import { quoteName, quoteText } from '../../../shared/quote.ts';
import type { QueueRequest } from '../session/options.ts';
import { barsOf, dueTime, NOW, sql, time } from './bars.ts';
import { type ColumnRoles, isNumber } from './column-roles.ts';
import { tableActions } from './table-actions.ts';
import type { Column, Index, TableShape } from './table-shape.ts';
import { carriesKey, insertChannels } from './triggers.ts';
import { isWaitingWord, meaningOf, STATUS_WORDS } from './words.ts';

const SERVER_CLOCK = /^(now\(\)|CURRENT_TIMESTAMP|(clock|statement|transaction)_timestamp\(\))$/;

const oneOf = (values: readonly string[]) => `IN (${values.map(quoteText).join(', ')})`;

/** The profile of a hand-made table. `statuses` are the values known to be in use, exactly as stored. */
export function tableProfile(
  shape: TableShape,
  roles: ColumnRoles,
  statuses: string[],
  request: QueueRequest,
): Profile {
  const spellings = statuses.filter((status) => meaningOf(status, roles.corrected) === 'waiting');
  const { key, keyType, createdAt } = roles;
  const leads = (column: Column) =>
    shape.indexes.some(({ columns, predicate }) => columns[0]?.name === column.name && predicate === null);
  const field = (column: Column | undefined) => column && sql(column);
  const timeField = (column: Column | undefined) =>
    column && (isNumber(column) ? `CASE WHEN ${sql(column)} <> 0 THEN ${time(column)} END` : time(column));
  // A retry may well reset a time that is called enqueued_at.
  const born =
    createdAt?.type.startsWith('timestamp') && !/queued|pushed/i.test(createdAt.name) ? createdAt : undefined;
  const newest = keyType === 'integer' && leads(key) ? 'key' : born && leads(born) ? 'createdAt' : null;
  return {
    version: 1,
    name: tableLabel({ table: shape }),
    table: { schema: shape.schema, name: shape.name },
    key: { column: key.name, type: keyType, ...(!leads(key) && { indexed: false }) },
    state: stateOf(roles),
    claimable: claimableOf(shape, roles, spellings),
    strays: straysOf(shape, roles, spellings),
    order: orderOf(shape, roles),
    newest,
    fields: {
      status: field(roles.status),
      value: field(roles.value),
      queue: field(roles.queue),
      task: field(roles.task),
      attempts: field(roles.attempts),
      error: field(roles.error),
      owner: field(roles.owner ?? roles.worker),
      createdAt: timeField(createdAt),
      dueAt: timeField(roles.dueAt) ?? dueTime(roles),
      pickedUpAt: timeField(roles.pickedUpAt),
      finishedAt: timeField(roles.finishedAt),
      leaseUntil: timeField(roles.leaseUntil),
    },
    createdAtIsServerTime: born?.type === 'timestamptz' && SERVER_CLOCK.test(born.default ?? ''),
    gates: gatesOf(roles),
    ...bellOf(shape, roles, request),
    actions: tableActions(shape, roles, statuses),
  };
}

/** Without a column for the limit, it is in the worker's code, and nothing here says that there is one. */
function gatesOf({ attempts, maxAttempts }: ColumnRoles): Profile['gates'] {
  if (!attempts || !maxAttempts) return undefined;
  // A limit on retries leaves out the first attempt, and a limit of 0 often means none.
  const beyond = /retr/i.test(maxAttempts.name) ? '>' : '>=';
  const blocked = `(${sql(attempts)} ${beyond} ${sql(maxAttempts)} AND ${sql(maxAttempts)} > 0) IS TRUE`;
  return [{ name: 'attempts', reason: 'it has used up its attempts', blocked }];
}

function stateOf(roles: ColumnRoles): string {
  const { status } = roles;
  const bars = barsOf(roles).map(({ holds, state }) => `WHEN ${holds} THEN '${state}'`);
  const waiting = bars.length > 0 ? `CASE ${bars.join(' ')} ELSE 'ready' END` : "'ready'::text";
  if (!status) return waiting;
  const then = (meaning: string) => `THEN ${meaning === 'waiting' ? waiting : `'${meaning}'`}`;
  const whens = [
    ...[...(roles.corrected ?? [])].map(
      ([value, meaning]) => `WHEN ${sql(status)} = ${quoteText(value)} ${then(meaning)}`,
    ),
    // One array constant for each state: the planner reads it far faster than a list.
    ...Object.entries(STATUS_WORDS).map(
      ([meaning, words]) => `WHEN ${folded(status)} = ANY ('{${words.join(',')}}') ${then(meaning)}`,
    ),
  ];
  return `CASE ${whens.join('\n    ')}\n    ELSE 'unknown' END`;
}

function folded(status: Column): string {
  return `lower(${sql(status)}::text COLLATE "C")`;
}

function claimableOf(shape: TableShape, roles: ColumnRoles, spellings: string[]): string {
  const waiting = roles.status ? [waitingStatus(shape, roles.status, spellings, roles.corrected)] : [];
  return [...waiting, ...barsOf(roles).flatMap(({ lifted }) => lifted ?? [])].join(' AND ') || 'true';
}

/** The ready rows as a worker would select them, by exact status, and the part of that which an index can hold. */
export function workersClaim(
  roles: ColumnRoles,
  spellings: string[],
): { where: string; indexed: string | null } | null {
  const { status } = roles;
  const exact = (status?.labels ?? spellings).filter(isWaitingWord);
  if (status && exact.length === 0) return null;
  const terms = [
    ...(status ? [`${sql(status)} ${oneOf(exact)}`] : []),
    ...barsOf(roles).flatMap(({ lifted }) => lifted ?? []),
  ];
  const indexed = status ? terms.slice(0, 1) : terms.filter((term) => !term.includes(NOW));
  return { where: terms.join(' AND ') || 'true', indexed: indexed.join(' AND ') || null };
}

/** Where a whole index on the status makes it cheap, ask it for the waiting words that are not in use yet. */
function straysOf(
  { indexes }: TableShape,
  { status, corrected }: ColumnRoles,
  spellings: string[],
): string | undefined {
  if (!status || status.labels || !/char|text/.test(status.type) || spellings.length === 0) return undefined;
  if (!indexes.some(({ columns, predicate }) => columns[0]?.name === status.name && predicate === null))
    return undefined;
  const words = STATUS_WORDS.waiting.flatMap((word) => [word, word.toUpperCase()]);
  return `${sql(status)} ${oneOf(words.filter((word) => !spellings.includes(word) && !corrected?.has(word)))}`;
}

/** An index serves only exact values, so where there is one, name the values in use and no others. */
function waitingStatus(
  shape: TableShape,
  status: Column,
  spellings: string[],
  corrected: ColumnRoles['corrected'],
): string {
  const waits = (value: string) => meaningOf(value, corrected) === 'waiting';
  const exact =
    status.labels?.filter(waits) ?? (shape.indexes.some((index) => filters(index, status)) ? spellings : []);
  if (exact.length > 0) return `${sql(status)} ${oneOf(exact)}`;
  const usual = `${folded(status)} ${oneOf(STATUS_WORDS.waiting)}`;
  const exceptions = [...(corrected?.keys() ?? [])].map((value) => `WHEN ${quoteText(value)} THEN ${waits(value)}`);
  return exceptions.length > 0 ? `CASE ${sql(status)} ${exceptions.join(' ')} ELSE ${usual} END` : usual;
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
  const age = dueAt ?? (keyType === 'integer' ? undefined : createdAt);
  return age ? `${sql(age)}, ${sql(key)}` : sql(key);
}

function bellOf(
  shape: TableShape,
  { key, dueAt, createdAt }: ColumnRoles,
  request: QueueRequest,
): Pick<Profile, 'channels' | 'payload' | 'promise'> {
  // A trigger may ring only for jobs that are due, and without a creation time a delayed job looks like any other.
  const delayIsHidden = dueAt !== undefined && createdAt === undefined;
  const ringing = shape.triggers
    .filter(({ onInsert }) => onInsert)
    .flatMap((trigger) =>
      trigger.rings.map((ring) => ({ ...ring, always: fires(trigger) && !(trigger.conditional && delayIsHidden) })),
    );
  const channels = request.channels.length > 0 ? request.channels : insertChannels(shape.triggers);
  const heard = ringing.filter(({ channel }) => channel !== null && channels.includes(channel));
  const idPayloads = heard.length > 0 && heard.every((ring) => carriesKey(ring, key.name));
  return {
    channels,
    payload: request.payload ?? (idPayloads ? 'id' : 'opaque'),
    promise: { on: ['insert'], sameTransaction: heard.some((ring) => ring.always) },
  };
}
