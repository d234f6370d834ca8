// The SQL of each step. The preview and the run both take it from here.
import { LIMITS } from '../../../shared/limits.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteName, quoteTable } from '../../../shared/quote.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { keyIn, keyIs, keyList, keyOf, takeable } from '../inspection/row-columns.ts';
import { parseChannel } from '../listener/channel.ts';
import type { Statement } from '../postgres/query-connection.ts';
import type { Actor } from './actor.ts';
import type { Stage } from './scene.ts';

export const INSPECTED_ROWS = 100;
export type Change = 'claim' | 'complete' | 'fail' | 'release' | 'retry';

export const BEFORE = `left(row_to_json(j.*)::text, ${LIMITS.jobValueBytes / 16})`;

export function jobOf({ job }: Step, actor: Actor, profile: Profile): string | null {
  return job === undefined ? ([...actor.holding.keys()].at(-1) ?? null) : parseKey(job, profile.key.type);
}

export function readyRows(profile: Profile, columns = `${keyOf(profile)} AS id`): Statement {
  return {
    text: `SELECT ${columns} FROM ${quoteTable(profile.table)} j\nWHERE ${takeable(profile)}\nORDER BY ${profile.order} LIMIT ${INSPECTED_ROWS}`,
  };
}

/** The server tests the WHERE clause again once it has the lock, so a stale screen cannot claim a job. */
export function lockNext(profile: Profile, actor: Actor, among: readonly string[] | null): Statement {
  const values: string[][] = [];
  const keys = (ids: Iterable<string>) => keyList(profile, `$${values.push([...ids])}`);
  // SKIP LOCKED does not skip a transaction's own locks.
  const own = [...actor.holding].flatMap(([id, { byLockAlone }]) => (byLockAlone ? id : []));
  const conditions = [
    `(${takeable(profile)})`,
    among && keyIn(profile, keys(among)),
    own.length > 0 && `${keyOf(profile)} <> ALL (${keys(own)})`,
  ];
  return {
    text: `SELECT ${keyOf(profile)} AS id FROM ${quoteTable(profile.table)} j\nWHERE ${conditions.filter(Boolean).join(' AND ')}\nORDER BY ${profile.order} LIMIT 1 FOR UPDATE OF j SKIP LOCKED`,
    values,
  };
}

/** Locks a job for a change, if it is still what the step takes it for. */
export function lockFor(change: Exclude<Change, 'claim'>, id: string, profile: Profile, actor: Actor): Statement {
  const version = change === 'retry' ? undefined : actor.holding.get(id)?.version;
  const unheld =
    change === 'retry'
      ? `(${profile.state}) IN ('failed', 'cancelled')`
      : `(${profile.state}) = 'running' AND (${profile.fields.leaseUntil ?? 'NULL'}) < statement_timestamp()`;
  return {
    text: `SELECT ${keyOf(profile)} AS id FROM ${quoteTable(profile.table)} j\nWHERE ${keyIs(profile, '$1')} AND ${version ? 'j.xmin = $2' : unheld}\nFOR UPDATE OF j SKIP LOCKED`,
    values: version ? [id, version] : [id],
  };
}

/** Nothing, where the lock is all there is to the change. */
export function write(change: Change, id: string, { actions }: Profile): Statement[] {
  const action = actions[change];
  return action && 'sql' in action && action.sql ? [{ text: action.sql, values: [id] }] : [];
}

export function insert({ values: given = {}, silently }: Step, { profile, ownSql }: Stage): Statement[] {
  const action = profile?.actions.insert;
  const own = ownSql.enqueue ?? (action && 'sql' in action ? action.sql : null);
  const table = action && 'defaults' in action ? action : null;
  const cells = new Map(Object.entries(table?.defaults ?? {}));
  for (const [index, name] of Object.keys(given).entries()) cells.set(name, `$${index + 1}`);
  const row =
    cells.size > 0
      ? `(${[...cells.keys()].map(quoteName).join(', ')}) VALUES (${[...cells.values()].join(', ')})`
      : 'DEFAULT VALUES';
  const statement =
    own || !profile
      ? { text: own ?? '' }
      : {
          text: `INSERT INTO ${quoteTable(profile.table)} ${row} RETURNING ${quoteName(profile.key.column)}`,
          values: Object.values(given),
        };
  if (!silently || !table?.triggerRings) return [statement];
  return [
    { text: 'SET LOCAL session_replication_role = replica' },
    statement,
    { text: 'SET LOCAL session_replication_role = DEFAULT' },
  ];
}

export function notify(step: Step, actor: Actor, { profile, channels }: Stage): Statement[] {
  const channel = step.channel === undefined ? (channels[0] ?? '') : parseChannel(step.channel);
  const unrung = profile?.payload === 'id' ? (actor.transaction?.inserted.slice(actor.transaction.rung) ?? []) : [];
  const payload = profile?.ring?.payload ?? step.payload;
  const payloads = payload === undefined && unrung.length > 0 ? unrung : [payload ?? ''];
  return payloads.map((payload) => ({ text: 'SELECT pg_notify($1, $2)', values: [channel, payload] }));
}

export function subscribe({ step, channel }: Step, { channels }: Stage): Statement[] {
  if (step === 'unlisten' && (channel === undefined || channel === '*')) return [{ text: 'UNLISTEN *' }];
  const names = channel === undefined ? channels : [parseChannel(channel)];
  return names.map((name) => ({ text: `${step.toUpperCase()} ${quoteName(name)}` }));
}

/** What a step would send, for showing beforehand. */
export function statementsOf(step: Step, actor: Actor, stage: Stage): Statement[] {
  const { profile, ownSql } = stage;
  const id = (profile && jobOf(step, actor, profile)) ?? '…';
  switch (step.step) {
    case 'begin':
    case 'extend':
      return [];
    case 'commit':
    case 'rollback':
      return [{ text: step.step.toUpperCase() }];
    case 'listen':
    case 'unlisten':
      return subscribe(step, stage);
    case 'notify':
      return notify(step, actor, stage);
    case 'insert':
      return profile || ownSql.enqueue ? insert(step, stage) : [];
  }
  if (!profile) return [];
  if (step.step === 'inspect') return [readyRows(profile)];
  if (step.step !== 'claim' && step.step !== 'drain')
    return [lockFor(step.step, id, profile, actor), ...write(step.step, id, profile)];
  const chosen = step.step === 'claim' && step.job !== undefined;
  const claim =
    ownSql.claim && !chosen
      ? [{ text: ownSql.claim }]
      : [lockNext(profile, actor, chosen ? [id] : null), ...write('claim', chosen ? id : '…', profile)];
  return step.step === 'drain' ? [...claim, ...write('complete', '…', profile)] : claim;
}
