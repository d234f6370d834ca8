import { count } from '../../../shared/findings/wording.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import { keyOf } from '../inspection/row-columns.ts';
import { change, claim, drain } from './claims.ts';
import { keysIn } from './own-sql.ts';
import type { Result, Scene } from './scene.ts';
import { INSPECTED_ROWS, insert, notify, readyRows, subscribe } from './statements.ts';

/** Runs a permitted step inside its actor's open transaction. Commit and rollback are not among them. */
export async function perform(scene: Scene): Promise<Result> {
  const { step, actor, transaction } = scene;
  const profile = scene.profile as Profile;
  switch (step.step) {
    case 'listen':
    case 'unlisten':
      for (const statement of subscribe(step, scene)) await actor.send(statement);
      transaction.subscribed = true;
      return { message: `${step.step.toUpperCase()} takes effect when ${actor.name} commits.` };
    case 'notify': {
      const statements = notify(step, actor, scene);
      for (const statement of statements) await actor.send(statement);
      Object.assign(transaction, { notified: true, rung: transaction.inserted.length });
      return { message: `${count(statements.length, 'hint')} will be sent when P commits.` };
    }
    case 'insert':
      return insertJob(scene);
    case 'inspect': {
      const jobs = (await actor.send(readyRows(profile))).rows.map(({ id }) => id as string);
      return {
        jobs,
        message: `Found ${jobs.length === INSPECTED_ROWS ? 'at least ' : ''}${count(jobs.length, 'ready job')}, and locked none.`,
      };
    }
    case 'claim':
      return claim(scene, profile);
    case 'drain':
      return drain(scene, profile);
    case 'complete':
    case 'fail':
    case 'release':
    case 'retry':
      return change(scene, profile, step.step);
    default:
      return { message: step.step === 'extend' ? 'The countdown has started again.' : 'The transaction is open.' };
  }
}

async function insertJob(scene: Scene): Promise<Result> {
  const { step, actor, transaction, profile, inserted } = scene;
  const returned = [];
  for (const statement of insert(step, scene)) returned.push(...keysIn((await actor.send(statement)).rows, profile));
  const jobs = (returned.length > 0 || !profile ? returned : await ownNewRows(scene, profile)).filter(
    (id) => !transaction.inserted.includes(id),
  );
  transaction.inserted.push(...jobs);
  for (const id of jobs) inserted.add(id);
  const what = jobs.length > 0 ? `Inserted job ${jobs.join(', ')}` : 'The statement ran, and named no job';
  return { jobs, message: `${what}. Nobody else sees it until P commits.` };
}

/** For a statement with no RETURNING: the rows among the newest that this transaction wrote. */
async function ownNewRows({ actor }: Scene, profile: Profile): Promise<string[]> {
  if (!profile.newest) return [];
  const rank = profile.newest === 'key' ? keyOf(profile) : profile.fields.createdAt;
  const { rows } = await actor.ask({
    text: `SELECT id FROM (SELECT ${keyOf(profile)} AS id, j.xmin AS version FROM ${quoteTable(profile.table)} j
      ORDER BY ${rank} DESC LIMIT ${INSPECTED_ROWS}) newest WHERE version = pg_current_xact_id_if_assigned()::xid ORDER BY id`,
  });
  return rows.map(({ id }) => id as string);
}
