import { setTimeout as sleep } from 'node:timers/promises';
import type { StepRecord } from '../../../shared/steps/state.ts';
import type { ActorName, Step } from '../../../shared/steps/step.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Target } from '../connect/target.ts';
import { causeOf, codeOf, SQLSTATE } from '../postgres/errors.ts';
import { Turns } from '../turns.ts';
import { Actor, type Transaction } from './actor.ts';
import { commit, resolveCommit } from './commit.ts';
import { confirmationFor } from './confirmation.ts';
import { mayBeStranded } from './notices.ts';
import { perform } from './perform.ts';
import { refusalOf } from './permits.ts';
import { Misfire, type Result, refused, type Stage } from './scene.ts';

/** Doorbell rolls back just before the server would end the whole connection. */
const AHEAD_OF_SERVER_MS = 150;
const LEAVING_MS = 1_500;

interface Wiring {
  target: Target;
  holdMs: number;
  stage(): Stage;
  record(step: StepRecord['step'], asked: Step | null, result: Result, sql?: string[]): StepRecord;
  changed(): void;
  onMoved(): void;
}

/** Takes one actor through its steps in order, and sees that each of its transactions ends. */
export class Director {
  readonly actor: Actor;
  readonly #wiring: Wiring;
  readonly #turns = new Turns();
  #countdown: NodeJS.Timeout | undefined;
  readonly #resolving = new Set<Promise<void>>();
  readonly #stopResolving = new AbortController();

  constructor(name: ActorName, wiring: Wiring) {
    this.#wiring = wiring;
    this.actor = new Actor(name, wiring.target, wiring.changed, (cause) => {
      const lost = this.actor.transaction;
      wiring.changed();
      if (codeOf(cause) === SQLSTATE.idleInTransactionTimeout) void this.#abandon(lost, 'timeout', 'The time ran out.');
      else void this.#abandon(lost, 'rollback', `The connection was lost: ${causeOf(cause)}.`);
    });
  }

  run(step: Step, cautious: boolean): Promise<StepRecord> {
    return this.#inTurn(step.step, step, () => this.#attempt(step, cautious)) as Promise<StepRecord>;
  }

  async rollBack(): Promise<void> {
    await this.#inTurn('rollback', null, async () => this.actor.transaction && this.#rollBack(this.actor.transaction));
  }

  /** A server that does not answer is not waited for: closing the socket rolls back as well. */
  async leave(): Promise<void> {
    const left = new AbortController();
    const cutOff = () => this.actor.connection?.destroy(new Error('Doorbell closed the connection'));
    sleep(LEAVING_MS, null, { signal: left.signal }).then(cutOff, () => {});
    await this.rollBack();
    left.abort();
    await this.actor.connection?.close();
  }

  forget(): void {
    Object.assign(this.actor, { holding: new Map(), heard: { count: 0, last: [] }, listening: [], disposition: null });
  }

  async resolved(): Promise<void> {
    await Promise.all(this.#resolving);
  }

  stopResolving(): void {
    this.#stopResolving.abort();
  }

  #inTurn(name: StepRecord['step'], asked: Step | null, act: () => Promise<Result | null>): Promise<StepRecord | null> {
    const { actor } = this;
    return this.#turns.take(async () => {
      Object.assign(actor, { busy: true, sent: [] });
      if (asked) this.#wiring.changed();
      const result = await act().finally(() => {
        actor.busy = false;
      });
      this.#startCountdown();
      if (result && actor.sent.length > 0) this.#wiring.onMoved();
      return result && this.#wiring.record(name, asked, result, actor.sent);
    });
  }

  async #attempt(step: Step, cautious: boolean): Promise<Result> {
    const { actor } = this;
    const { stage, holdMs } = this.#wiring;
    const open = actor.transaction;
    const refusal = refusalOf(step, actor, stage());
    if (refusal) return refused(refusal);
    if (open && step.step === 'commit') return this.#commit(open);
    if (open && step.step === 'rollback') return this.#rollBack(open);
    try {
      const question = cautious && (await confirmationFor(step, actor, stage()));
      if (question) return question;
      const transaction = open ?? (await actor.begin(holdMs));
      // Connecting takes time, and shows whether a proxy is in the way.
      const lateRefusal = step.step !== 'begin' && refusalOf(step, actor, stage());
      const result = lateRefusal
        ? refused(lateRefusal)
        : await perform({ ...stage(), step, actor, transaction, cautious }).catch(refusedIfMistyped);
      if (step.step === 'extend') transaction.expiresAt = Date.now() + holdMs;
      if (result.outcome === 'refused' && !open) await this.#rollBack(transaction);
      else await actor.settle(transaction);
      return result;
    } catch (error) {
      if (!(error instanceof Misfire && actor.transaction)) return this.#failure(error);
      const undone = await this.#rollBack(actor.transaction);
      return { ...undone, outcome: 'failed', message: `${error.message} The transaction is rolled back.` };
    }
  }

  #failure(error: unknown): Result {
    const { actor } = this;
    const failed = { outcome: 'failed', code: codeOf(error) } as const;
    if (!actor.transaction) return { ...failed, message: `The step could not start: ${causeOf(error)}.` };
    if (!actor.connection?.isOpen) {
      const ended = this.#ended(actor.transaction);
      return {
        ...ended,
        ...failed,
        message: `The connection was lost (${causeOf(error)}), and the transaction with it.`,
      };
    }
    // The server has already let go of every lock.
    actor.transaction.failed = true;
    return { ...failed, message: `The server refused it: ${causeOf(error)}.` };
  }

  async #commit(transaction: Transaction): Promise<Result> {
    const { actor } = this;
    const result = await commit(actor, transaction);
    const stranded = result.outcome === 'failed' ? this.#ended(transaction) : null;
    actor.end(result.disposition ?? 'unknown');
    if (result.disposition === 'committed' && transaction.subscribed) {
      const { rows } = await actor
        .ask({ text: 'SELECT pg_listening_channels() AS channel' })
        .catch(() => ({ rows: [] }));
      actor.listening = rows.map(({ channel }) => channel as string);
    }
    if (result.outcome === 'unknown' && transaction.ticket) {
      const resolving = resolveCommit(
        transaction.ticket,
        this.#wiring.stage().onlooker,
        this.#stopResolving.signal,
      ).then(async (fate) => {
        await this.#inTurn('resolve', null, async () => {
          if (fate && actor.disposition === 'unknown') actor.disposition = fate.disposition ?? 'unknown';
          return fate && { ...fate, jobs: result.jobs };
        });
        this.#resolving.delete(resolving);
      });
      this.#resolving.add(resolving);
    }
    return { ...result, notice: stranded?.notice };
  }

  async #rollBack(transaction: Transaction): Promise<Result> {
    const { actor } = this;
    // However this fails, the transaction can no longer commit once its socket is gone.
    if (actor.connection?.isOpen)
      await actor.send({ text: 'ROLLBACK' }).catch((error) => actor.connection?.destroy(error));
    return this.#ended(transaction);
  }

  #ended({ claimed, inserted, lockedRows }: Transaction): Result {
    this.actor.end('rolled-back');
    const notice = claimed.size > 0 ? mayBeStranded([...claimed], this.#wiring.stage()) : undefined;
    return {
      disposition: 'rolled-back',
      message: 'Rolled back.',
      jobs: [...new Set([...inserted, ...lockedRows])],
      notice,
    };
  }

  /** Unless a step has ended that transaction first. */
  #abandon(transaction: Transaction | null, name: StepRecord['step'], cause: string): Promise<unknown> {
    return this.#inTurn(name, null, async () => {
      if (!transaction || this.actor.transaction !== transaction) return null;
      const extended = this.actor.connection?.isOpen && transaction.expiresAt - Date.now() > 2 * AHEAD_OF_SERVER_MS;
      if (extended) return null;
      return {
        ...(await this.#rollBack(transaction)),
        outcome: 'failed',
        message: `${cause} The transaction is rolled back.`,
      };
    });
  }

  #startCountdown(): void {
    const { transaction } = this.actor;
    clearTimeout(this.#countdown);
    if (!transaction) return;
    const leftMs = transaction.expiresAt - Date.now() - AHEAD_OF_SERVER_MS;
    this.#countdown = setTimeout(() => this.#abandon(transaction, 'timeout', 'The time ran out.'), leftMs);
  }
}

/** Such as a channel name that is too long: nothing has been sent, so the transaction is unharmed. */
function refusedIfMistyped(error: unknown): Result {
  if (error instanceof UserError) return refused(error.message);
  throw error;
}
