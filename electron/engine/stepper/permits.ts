import { parseKey } from '../../../shared/profiles/key.ts';
import { type Actions, cautionsOf, isUnproven, type Profile } from '../../../shared/profiles/profile.ts';
import { type Step, stepsOf } from '../../../shared/steps/step.ts';
import type { Actor } from './actor.ts';
import type { Stage } from './scene.ts';
import { jobOf } from './statements.ts';

/** Why a step may not run now; null if it may. The row itself is checked later, under its lock. */
export function refusalOf(step: Step, actor: Actor, stage: Stage): string | null {
  const { name, transaction } = actor;
  if (!stage.armed) return 'Writes are not armed.';
  if (!stepsOf(name).includes(step.step))
    return `${name} has no step ${step.step}; it has ${stepsOf(name).join(', ')}.`;
  if (step.step === 'commit' || step.step === 'rollback')
    return transaction ? null : `${name} has no open transaction.`;
  if (transaction?.failed) return `${name}'s transaction has failed; roll it back first.`;
  switch (step.step) {
    case 'begin':
      return transaction ? `${name} is already in a transaction.` : null;
    case 'extend':
      return transaction ? null : `${name} has no open transaction.`;
    case 'listen':
    case 'unlisten':
      if (stage.pooled) return 'Behind a pooler, a LISTEN would stay on a backend that other clients share.';
      return step.step === 'listen' ? withoutChannel(step, stage) : null;
    case 'notify':
      return withoutChannel(step, stage) ?? unsafeRing(step, stage);
    case 'insert':
      if (stage.ownSql.enqueue)
        return Object.keys(step.values ?? {}).length > 0
          ? 'Your own SQL inserts the job, so values cannot be given.'
          : null;
  }
  return stage.profile ? jobRefusal(step, actor, stage, stage.profile) : 'No table is chosen.';
}

function withoutChannel({ channel }: Step, { channels }: Stage): string | null {
  return channel === undefined && channels.length === 0 ? 'The queue has no channel; name one.' : null;
}

/** A library's channels also carry commands, such as to cancel a job. */
function unsafeRing({ channel, payload }: Step, { profile, channels }: Stage): string | null {
  if (!profile?.ring)
    return profile?.library ? 'The profile knows no payload that is safe to ring this queue with.' : null;
  if (!profile.channels.includes(channel?.trim() ?? channels[0] ?? ''))
    return "Only the profile's own channels may be rung.";
  return payload === undefined || payload === profile.ring.payload
    ? null
    : "Only the profile's fixed payload may be sent on this queue.";
}

function jobRefusal(step: Step, actor: Actor, stage: Stage, profile: Profile): string | null {
  if (step.step === 'inspect') return null;
  if (step.job !== undefined && parseKey(step.job, profile.key.type) === null)
    return `That is no ${profile.key.type} key, so no job has it.`;
  if (step.step !== 'insert' && !stage.mayUpdate) return 'This role may not update the table.';
  const ownClaim = stage.ownSql.claim !== undefined && step.job === undefined;
  const needed = (step.step === 'drain' ? ['claim', 'complete'] : [step.step]) as (keyof Actions)[];
  for (const name of needed.filter((each) => each !== 'claim' || !ownClaim)) {
    const action = profile.actions[name];
    if (!action) return `The profile knows no way to ${name} a job in this table.`;
    if ('advice' in action) return action.advice;
  }
  if (isUnproven(profile)) return `Doorbell writes nothing to this queue: ${cautionsOf(profile).join('; ')}.`;

  const id = jobOf(step, actor, profile);
  const holds = id !== null && actor.holding.has(id);
  switch (step.step) {
    case 'complete':
    case 'fail':
      return holds
        ? null
        : `${actor.name} ${id === null ? 'holds no job' : `does not hold job ${id}`}; claim it first.`;
    case 'release':
      if (id === null) return `${actor.name} holds no job; name one whose lease has expired.`;
      return holds || profile.fields.leaseUntil
        ? null
        : `${actor.name} does not hold job ${id}, and this table keeps no lease.`;
    case 'retry':
      return step.job === undefined ? 'Name the failed job to retry.' : null;
    default:
      return null;
  }
}
