import {
  type PreviewRow,
  type Proposal,
  type ProposedColumn,
  type StatusState,
  type TableChoices,
  TIME_ROLES,
} from '../../../shared/contract/discovery.ts';
import { type Profile, tableLabel } from '../../../shared/profiles/profile.ts';
import { quoteName, quoteTable } from '../../../shared/quote.ts';
import { UserError } from '../../../shared/user-error.ts';
import { parseChannel } from '../listener/channel.ts';
import { causeOf } from '../postgres/errors.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { assignRoles, type ColumnRoles, canBeStatus, isTime, uniqueColumns } from './column-roles.ts';
import { findTable } from './find-table.ts';
import { tableProfile } from './table-profile.ts';
import { SAMPLED_ROWS, statusesInUse } from './table-queue.ts';
import { type Column, readShape, type TableShape } from './table-shape.ts';
import { type Meaning, meaningOf } from './words.ts';

/** A column with more values than this is hardly a status. */
const MOST_STATUSES = 200;
const PREVIEW = { rows: 24, ofEachKind: 3 };
const NEEDS = { key: 'unique and an integer, uuid or text', status: 'text, an enum or a number', time: 'a time' };

/** The profile of a hand-made table, with the user's choices in place of the guesses. */
export async function propose(
  query: QueryConnection,
  table: string,
  choices: Partial<TableChoices> = {},
): Promise<Proposal> {
  try {
    return await proposalFor(query, await readShape(query, await findTable(query, table)), table, choices);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`The table could not be read that way: ${causeOf(error)}.`, { cause: error });
  }
}

async function proposalFor(
  query: QueryConnection,
  shape: TableShape,
  table: string,
  choices: Partial<TableChoices>,
): Promise<Proposal> {
  const guessed = assignRoles(shape);
  const keys = [guessed.key, ...uniqueColumns(shape)];
  const fits = { key: (column: Column) => keys.includes(column), status: canBeStatus, time: isTime };
  const columnFor = (use: keyof typeof fits, name: string | null) => {
    if (name === null) return undefined;
    const column = shape.columns.find((each) => each.name === name);
    if (!column) throw new UserError(`${tableLabel({ table: shape })} has no column "${name}"; choose another.`);
    if (!fits[use](column)) throw new UserError(`The column "${name}" is not ${NEEDS[use]}; choose another.`);
    return column;
  };

  const roles = assignRoles(shape, columnFor('key', choices.key ?? null));
  if (choices.status !== undefined && choices.status !== guessed.status?.name) {
    roles.status = columnFor('status', choices.status);
  }
  for (const role of TIME_ROLES) {
    const name = choices[role];
    if (name !== undefined) roles[role] = columnFor('time', name);
  }
  // One column that was guessed for both parts gives up both.
  if (roles.lockedAt === guessed.pickedUpAt && roles.pickedUpAt !== guessed.pickedUpAt) roles.lockedAt = undefined;

  const said = roles.status ? (choices.states ?? []) : [];
  const found = roles.status ? (roles.status.labels ?? (await statusesInUse(query, shape, roles.status))) : [];
  const statuses = [...new Set([...[...new Set(found)].slice(0, MOST_STATUSES), ...said.map(({ value }) => value)])];
  roles.corrected = new Map(
    said.flatMap(({ value, state }) => {
      const meaning = state === 'ready' ? 'waiting' : state;
      return meaning === meaningOf(value) ? [] : [[value, meaning] as const];
    }),
  );

  const channels = choices.channels?.map(parseChannel);
  const profile = tableProfile(shape, roles, statuses, { channels: channels ?? [], payload: choices.payload });
  if (channels?.length === 0) Object.assign(profile, { channels, promise: { on: ['insert'], sameTransaction: false } });
  return {
    choices: choicesOf(table, roles, statuses, profile),
    columns: shape.columns.map((column) => ({
      name: column.name,
      type: column.type,
      fits: (Object.keys(fits) as ProposedColumn['fits']).filter((use) => fits[use](column)),
    })),
    text: `${JSON.stringify({ ...profile, name: shape.name }, null, 2)}\n`,
    preview: await previewOf(query, profile),
  };
}

function choicesOf(table: string, roles: ColumnRoles, statuses: string[], profile: Profile): TableChoices {
  const stateOf = (meaning: Meaning): StatusState => (meaning === 'waiting' ? 'ready' : meaning);
  const nameOf = (column: Column | undefined) => column?.name ?? null;
  return {
    table,
    key: roles.key.name,
    status: nameOf(roles.status),
    states: statuses.map((value) => ({ value, state: stateOf(meaningOf(value, roles.corrected)) })),
    dueAt: nameOf(roles.dueAt),
    leaseUntil: nameOf(roles.leaseUntil),
    createdAt: nameOf(roles.createdAt),
    pickedUpAt: nameOf(roles.pickedUpAt),
    finishedAt: nameOf(roles.finishedAt),
    channels: profile.channels,
    payload: profile.payload,
  };
}

/** A few rows of each status and state, from a sample. */
function previewOf(query: QueryConnection, { table, key, state, fields }: Profile): Promise<PreviewRow[]> {
  return query.rows<PreviewRow>(
    `WITH sample AS (
       SELECT j.${quoteName(key.column)} AS key, left((${fields.status ?? 'NULL'})::text, 200) AS status, ${state} AS state
       FROM ${quoteTable(table)} j LIMIT ${SAMPLED_ROWS}),
     ranked AS (SELECT *, row_number() OVER (PARTITION BY status, state ORDER BY key) AS place FROM sample),
     shown AS (SELECT * FROM ranked WHERE place <= ${PREVIEW.ofEachKind} ORDER BY place, key LIMIT ${PREVIEW.rows})
     SELECT key::text AS id, status, state FROM shown ORDER BY key`,
  );
}
