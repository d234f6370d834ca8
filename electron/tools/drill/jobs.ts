import { setTimeout as sleep } from 'node:timers/promises';
import { parseKey } from '../../../shared/profiles/key.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { UserError } from '../../../shared/user-error.ts';
import { keyIn, keyList, rowColumns, toRowFact } from '../../engine/inspection/row-columns.ts';
import type { Session } from '../../engine/session/session.ts';
import { readyRows } from '../../engine/stepper/statements.ts';
import { Child } from './child.ts';

const COMMAND_MS = 60_000;
const NO_SUCH_KEY = { integer: '0', uuid: '00000000-0000-0000-0000-000000000000', text: 'doorbell-phantom' };

export interface Producer {
  sql?: string;
  command?: { text: string; env: NodeJS.ProcessEnv };
}

/** Makes the drill's jobs, rings for them, and reads their rows. */
export class Jobs {
  readonly made: string[] = [];
  readonly #session: Session;
  readonly #profile: Profile;
  readonly #producer: Producer;

  constructor(session: Session, profile: Profile, producer: Producer) {
    this.#session = session;
    this.#profile = profile;
    this.#producer = producer;
    session.stepper.setOwnSql({ enqueue: producer.sql });
    const refusal = !producer.command && session.stepper.preview({ actor: 'P', step: 'insert' }).refusal;
    if (refusal) throw new UserError(`The drill cannot make a job; add --enqueue or --enqueue-command. ${refusal}`);
  }

  /** A library's worker understands only the library's own payloads. */
  get canRing(): boolean {
    const { library, ring } = this.#profile;
    return (!library || ring !== undefined) && !this.#session.stepper.preview({ actor: 'P', step: 'notify' }).refusal;
  }

  async enqueue(amount: number): Promise<string[]> {
    const { command } = this.#producer;
    const ids: string[] = [];
    while (ids.length < amount) {
      const more = await (command ? this.#runCommand(command, amount - ids.length) : this.#step({ step: 'insert' }));
      if (more.length === 0)
        throw new UserError(
          "No job's key came back; --enqueue must return it, and --enqueue-command must print it on a line of its own.",
        );
      ids.push(...more);
    }
    if (!command) {
      if (!this.#ringsItself() && this.canRing) await this.#step({ step: 'notify' });
      await this.#step({ step: 'commit' });
    }
    this.made.push(...ids);
    return ids;
  }

  async ring(id = NO_SUCH_KEY[this.#profile.key.type]): Promise<void> {
    const { payload, payloadField, key } = this.#profile;
    const value = key.type === 'integer' ? id : JSON.stringify(id);
    const naming = payloadField ? `{${JSON.stringify(payloadField)}:${value}}` : id;
    await this.#step({ step: 'notify', payload: payload === 'id' ? naming : undefined });
    await this.#step({ step: 'commit' });
  }

  async ready(): Promise<string[]> {
    return (await this.#session.onDemand.rows<{ id: string }>(readyRows(this.#profile).text)).map(({ id }) => id);
  }

  async rows(ids: string[]) {
    const profile = this.#profile;
    const text = `SELECT ${rowColumns(profile)} FROM ${quoteTable(profile.table)} j WHERE ${keyIn(profile, keyList(profile, '$1'))}`;
    return (await this.#session.onDemand.rows(text, [ids])).map(toRowFact);
  }

  #ringsItself(): boolean {
    const {
      actions: { insert },
      promise,
    } = this.#profile;
    const sql = this.#producer.sql ?? (insert && 'sql' in insert ? insert.sql : '');
    return Boolean(
      promise.byProducer ||
        (insert && 'triggerRings' in insert && insert.triggerRings) ||
        /\bpg_notify\s*\(/i.test(sql),
    );
  }

  async #step(step: Omit<Step, 'actor'>): Promise<string[]> {
    const { outcome, message, jobs } = await this.#session.stepper.run({ actor: 'P', ...step });
    if (outcome !== 'ok') throw new UserError(`The drill's ${step.step} did not succeed. ${message}`);
    return jobs;
  }

  async #runCommand({ text, env }: NonNullable<Producer['command']>, amount: number): Promise<string[]> {
    const child = new Child(text, { ...env, DOORBELL_JOBS: String(amount) });
    await Promise.race([child.closed, sleep(COMMAND_MS, null, { ref: false })]);
    const ending = child.ending ?? 'did not end within a minute';
    await child.stop();
    if (!child.succeeded) throw new UserError([`--enqueue-command ${ending}.`, ...child.lastWords].join(' '));
    return child.stdout
      .split('\n')
      .flatMap((line) => (line.trim() && parseKey(line.trim(), this.#profile.key.type)) || []);
  }
}
