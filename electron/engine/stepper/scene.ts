import type { Profile } from '../../../shared/profiles/profile.ts';
import type { OwnSql, StepRecord } from '../../../shared/steps/state.ts';
import type { Step } from '../../../shared/steps/step.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { Actor, Transaction } from './actor.ts';

/** What the steps of one stepper share. */
export interface Stage {
  armed: boolean;
  profile: Profile | null;
  mayUpdate: boolean;
  channels: readonly string[];
  /** LISTEN would stay on a backend that other clients share. */
  pooled: boolean;
  ownSql: OwnSql;
  actors: readonly Actor[];
  /** Jobs that P has inserted, and whose handler nobody is waiting for. */
  inserted: Set<string>;
  /** For looking on from outside the actors' transactions. */
  onlooker: QueryConnection;
}

/** One step, about to run. */
export interface Scene extends Stage {
  step: Step;
  actor: Actor;
  transaction: Transaction;
  /** Only jobs in `inserted` may be finished. */
  cautious: boolean;
}

export type Result = Pick<StepRecord, 'message'> &
  Partial<Pick<StepRecord, 'outcome' | 'jobs' | 'code' | 'disposition' | 'skipped' | 'notice' | 'confirm'>>;

export function refused(message: string, more: Partial<Result> = {}): Result {
  return { ...more, outcome: 'refused', message };
}

/** A statement ran, and did something other than was meant. Its transaction must not be left to commit. */
export class Misfire extends Error {}
