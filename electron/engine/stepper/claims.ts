// Claiming and changing jobs: always under the row's lock, and only if the row is still what the step takes it for.
import { count } from '../../../shared/findings/wording.ts';
import { decide } from '../../../shared/ledger/decision.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import type { SkippedRow } from '../../../shared/steps/state.ts';
import { withHolders } from '../inspection/holders.ts';
import { keyIs } from '../inspection/row-columns.ts';
import { Statements } from '../inspection/statements.ts';
import type { Statement } from '../postgres/query-connection.ts';
import type { Actor } from './actor.ts';
import { keysIn } from './own-sql.ts';
import { Misfire, type Result, refused, type Scene } from './scene.ts';
import { BEFORE, type Change, INSPECTED_ROWS, jobOf, lockFor, lockNext, write } from './statements.ts';

const MOST_DRAINED = 1_000;
const DONE: Record<Exclude<Change, 'claim'>, string> = {
  complete: 'Completed',
  fail: 'Failed',
  release: 'Released',
  retry: 'Requeued',
};

export async function claim(scene: Scene, profile: Profile): Promise<Result> {
  const { step, actor } = scene;
  const chosen = step.job === undefined ? null : (jobOf(step, actor, profile) as string);
  const jobs = await take(scene, profile, chosen === null ? null : [chosen]);
  if (chosen !== null) {
    return jobs.length > 0
      ? { jobs, message: `Claimed job ${chosen}.` }
      : await explainRefusal(scene, profile, chosen, 'claimed');
  }
  const skipped = await skippedRows(scene, profile, jobs[0]);
  const passed = skipped.map(
    ({ id, pid, actor: holder }) => `${id} (held by ${holder ?? (pid ? `backend ${pid}` : 'an open transaction')})`,
  );
  const took = jobs.length > 0 ? `Claimed job ${jobs.join(', ')}` : 'Found no job to claim';
  return {
    jobs,
    skipped,
    message: `${took}${passed.length > 0 ? `, and skipped ${passed.slice(0, 5).join(', ')}` : ''}.`,
  };
}

export async function change(scene: Scene, profile: Profile, kind: Exclude<Change, 'claim'>): Promise<Result> {
  const { step, actor, transaction } = scene;
  const id = jobOf(step, actor, profile) as string;
  const { rows } = await actor.send(lockFor(kind, id, profile, actor));
  if (rows.length === 0) return explainRefusal(scene, profile, id, DONE[kind].toLowerCase());
  transaction.lockedRows.add(id);
  await apply(actor, write(kind, id, profile));
  actor.holding.delete(id);
  return { jobs: [id], message: `${DONE[kind]} job ${id}. Nobody else sees that until ${actor.name} commits.` };
}

export async function drain(scene: Scene, profile: Profile): Promise<Result> {
  const { actor, cautious, inserted, transaction } = scene;
  const jobs = new Set<string>();
  let shown = 0;
  while (jobs.size < MOST_DRAINED && Date.now() < transaction.expiresAt) {
    const taken = (await take(scene, profile, cautious ? [...inserted] : null)).filter((id) => !jobs.has(id));
    if (taken.length === 0) break;
    for (const id of taken) {
      await apply(actor, write('complete', id, profile));
      actor.holding.delete(id);
      jobs.add(id);
    }
    // Every round sends the same statements, so the first stands for all.
    shown ||= actor.sent.length;
    actor.sent.length = shown;
  }
  const end =
    jobs.size < MOST_DRAINED && Date.now() < transaction.expiresAt
      ? 'none is left to take'
      : 'that is the most for one step';
  return { jobs: [...jobs], message: `Claimed and completed ${count(jobs.size, 'job')}; ${end}.` };
}

async function take(
  { actor, transaction, ownSql, onlooker }: Scene,
  profile: Profile,
  among: string[] | null,
): Promise<string[]> {
  const own = among === null ? ownSql.claim : undefined;
  const { rows } = await actor.send(own ? { text: own } : lockNext(profile, actor, among));
  const ids = own ? keysIn(rows, profile) : rows.map(({ id }) => id as string);
  for (const id of ids) {
    // The user's own claim has changed the row already, but only inside its transaction.
    const look = snapshot(profile, id);
    const [before] = own ? await onlooker.rows(look.text, look.values).catch(() => []) : (await actor.ask(look)).rows;
    const writes = own ? [] : write('claim', id, profile);
    await apply(actor, writes);
    const [after] = own || writes.length > 0 ? (await actor.ask(look)).rows : [before];
    if (own && after && after.ours !== 't') {
      throw new Misfire(
        `Your claim returned ${id}, but neither locked nor changed that job; have it return the key of the row that it takes.`,
      );
    }
    transaction.lockedRows.add(id);
    transaction.claimed.add(id);
    // A claim that deletes its row leaves nothing to hold.
    if (after)
      actor.holding.set(id, {
        version: after.version as string,
        before: before?.json ?? '',
        byLockAlone: after.state === 'ready',
      });
  }
  return ids;
}

async function apply(actor: Actor, writes: readonly Statement[]): Promise<void> {
  for (const statement of writes) {
    const { rowCount } = await actor.send(statement);
    if (rowCount === 1) continue;
    const cause = rowCount ? 'its key is not unique' : 'a trigger, rule or policy stopped it';
    throw new Misfire(`The change touched ${count(rowCount ?? 0, 'row')} instead of one: ${cause}.`);
  }
}

/** `ours`: this transaction wrote or locked the row, perhaps under a savepoint or beside another's key-share lock. */
function snapshot(profile: Profile, id: string): Statement {
  return {
    text: `SELECT j.xmin AS version, ${profile.state} AS state, ${BEFORE} AS json,
      pg_current_xact_id_if_assigned()::xid IN (j.xmin, j.xmax) OR age(j.xmin) < 0 OR mxid_age(j.xmax) BETWEEN 1 AND 100 AS ours
      FROM ${quoteTable(profile.table)} j WHERE ${keyIs(profile, '$1')}`,
    values: [id],
  };
}

/** Seen from outside, the claimed row is still ready; the held ones before it in the order are those that were passed. */
async function skippedRows(scene: Scene, profile: Profile, claimed: string | undefined): Promise<SkippedRow[]> {
  const facts = await lookOn(scene, profile, new Statements(profile).head(INSPECTED_ROWS));
  const position = facts.findIndex(({ id }) => id === claimed);
  return facts.slice(0, position < 0 ? undefined : position).flatMap(({ id, holder }) =>
    holder && !scene.transaction.lockedRows.has(id)
      ? {
          id,
          pid: holder.pid,
          actor: scene.actors.find(({ pid }) => pid !== null && pid === holder.pid)?.name ?? null,
        }
      : [],
  );
}

async function explainRefusal(scene: Scene, profile: Profile, id: string, verb: string): Promise<Result> {
  const [fact] = await lookOn(scene, profile, new Statements(profile).byKey([id]));
  const cannot = `Job ${id} cannot be ${verb}`;
  if (scene.transaction.lockedRows.has(id))
    return refused(`${cannot}: ${scene.actor.name} has already taken it in this transaction.`);
  if (scene.actor.holding.delete(id))
    return refused(`${cannot}: someone else has locked or changed it since ${scene.actor.name} claimed it.`);
  if (!fact) return refused(`${cannot}: this role sees no such row.`);
  const holder = scene.actors.find(({ pid }) => pid !== null && pid === fact.holder?.pid)?.name ?? null;
  const skipped = fact.holder ? [{ id, pid: fact.holder.pid, actor: holder }] : [];
  const { reason } = decide(fact, { inspectionFailed: false, mayUpdate: true, rowSecurity: false, serverTime: 0 });
  const unexplained = verb === 'claimed' && fact.state === 'ready' && !fact.holder && !fact.gate;
  const why = unexplained
    ? 'a row policy forbids it, or its lock has only just gone'
    : `it is ${fact.state} (${holder ? `held by ${holder}` : reason})`;
  return refused(`${cannot}: ${why}.`, { skipped });
}

/** The step stands even if this look fails. */
async function lookOn({ onlooker }: Scene, profile: Profile, statement: Statement) {
  return onlooker
    .read([statement])
    .then(([rows = []]) => withHolders(onlooker, profile, rows))
    .catch(() => []);
}
