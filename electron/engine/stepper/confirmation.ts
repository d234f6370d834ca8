import type { Profile } from '../../../shared/profiles/profile.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { keyOf } from '../inspection/row-columns.ts';
import type { Actor } from './actor.ts';
import { type Result, refused, type Stage } from './scene.ts';
import { BEFORE, jobOf, readyRows } from './statements.ts';

const SHOWN_ROWS = 20;

/** The question to ask before a step that would finish a real job without running its handler. */
export async function confirmationFor(step: Step, actor: Actor, stage: Stage): Promise<Result | null> {
  const finishes = step.step === 'complete' || step.step === 'fail' || step.step === 'drain';
  if (!finishes || !stage.profile) return null;
  const rows = await rowsAtStake(step, actor, stage, stage.profile);
  const confirm = rows.filter(({ id }) => !stage.inserted.has(id)).slice(0, SHOWN_ROWS);
  if (confirm.length === 0) return null;
  const which =
    step.step === 'drain'
      ? 'Draining would complete jobs that Doorbell did not insert. Their handlers have'
      : `Doorbell did not insert job ${confirm[0]?.id}. Its handler has`;
  return refused(`${which} not run, and will not once this is committed.`, {
    confirm,
    jobs: confirm.map(({ id }) => id),
  });
}

async function rowsAtStake(step: Step, actor: Actor, { onlooker }: Stage, profile: Profile) {
  if (step.step === 'drain') {
    return onlooker.rows<{ id: string; before: string }>(
      readyRows(profile, `${keyOf(profile)} AS id, ${BEFORE} AS before`).text,
    );
  }
  const id = jobOf(step, actor, profile) as string;
  return [{ id, before: actor.holding.get(id)?.before ?? '' }];
}
