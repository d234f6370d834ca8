// Lines that act: the actors' steps, and the lab's own controls.

import { parseStep } from '../../../../shared/steps/script.ts';
import type { StepRecord } from '../../../../shared/steps/state.ts';
import type { ActorName } from '../../../../shared/steps/step.ts';
import { count } from '../../../../shared/wording.ts';
import { FENCE_CHANNEL, type ScenarioContext } from './context.ts';
import type { ScriptLine } from './line.ts';
import { CHANNEL, TABLE } from './queue.ts';

type ExpectedOutcome = Partial<Pick<StepRecord, 'outcome' | 'jobs' | 'code' | 'disposition'>> & { skipped?: string[] };

/** What the server answers to a payload of 8,000 bytes or more. */
export const TOO_LONG: ExpectedOutcome = { outcome: 'failed', code: '22023' };

export function step(text: string, expect: string, wanted: ExpectedOutcome = {}): ScriptLine {
  const asked = parseStep(text);
  if (!asked || asked.actor === 'W') throw new Error(`"${text}" holds no step of P, A or B`);
  return {
    text: text.replace(/x{100,}/, ({ length }) => `xxx… (${count(length, 'byte')})`),
    kind: 'step',
    actor: asked.actor,
    expect,
    wanted: { outcome: 'ok', ...wanted },
    async run({ stepper }) {
      const record = await stepper.run(asked);
      const skipped = record.skipped?.map(({ id }) => id) ?? [];
      return { seen: { ...record, skipped }, happened: record.message, sql: record.sql };
    },
  };
}

export function commit(actor: ActorName, expect = 'The transaction commits.'): ScriptLine {
  return step(`${actor} commit`, expect, { disposition: 'committed' });
}

export function rollback(actor: ActorName, expect = 'The transaction is rolled back.'): ScriptLine {
  return step(`${actor} rollback`, expect, { disposition: 'rolled-back' });
}

export function insert(job: string): ScriptLine {
  return step('P insert', `Job ${job} is written. Only P can see it so far.`, { jobs: [job] });
}

export function notify(payload: string, expect = 'The hint is held until P commits.'): ScriptLine {
  return step(`P notify ${payload}`, expect);
}

export function enqueue(job: string): ScriptLine[] {
  return [insert(job), notify(job), commit('P', 'The row and its hint are committed together.')];
}

export function ring(payload: string): ScriptLine[] {
  return [notify(payload), commit('P', 'The hint goes out, with no row beside it.')];
}

export function listenForFences(worker: ActorName): ScriptLine {
  return step(`${worker} listen channel=${FENCE_CHANNEL}`, "It will hear the lab's fences, which prove a silence.");
}

export function listenUncommitted(worker: ActorName): ScriptLine[] {
  return [
    step(`${worker} listen channel=${CHANNEL}`, 'LISTEN is accepted, but counts only from its commit.'),
    listenForFences(worker),
  ];
}

export function register(worker: ActorName): ScriptLine[] {
  return [...listenUncommitted(worker), commit(worker, `${worker} is registered from here on.`)];
}

export function inspect(worker: ActorName, jobs: string[], expect: string): ScriptLine[] {
  return [
    step(`${worker} inspect`, expect, { jobs }),
    commit(worker, `${worker} leaves the transaction, in which no hint could reach it.`),
  ];
}

export function drain(worker: ActorName, jobs: string[]): ScriptLine[] {
  return [
    step(`${worker} drain`, `${worker} claims until nothing is left, and finishes ${count(jobs.length, 'job')}.`, {
      jobs,
    }),
    commit(worker),
  ];
}

/** The COMMIT reaches the server, and the connection breaks before its answer comes back. */
export function commitLosingReply(job: string): ScriptLine {
  const line = step('P commit', 'The lab drops the answer to this COMMIT, so P cannot know how it ended.', {
    outcome: 'unknown',
    disposition: 'unknown',
  });
  return {
    ...line,
    async run(context) {
      context.stepperRelay.dropReplies();
      const observation = line.run(context);
      try {
        await context.until(
          'the COMMIT to reach the server',
          async () => (await context.rows(`SELECT FROM ${TABLE} WHERE id = $1`, [job])).length > 0,
        );
      } finally {
        context.stepperRelay.cut();
        context.stepperRelay.restore();
      }
      return observation;
    },
  };
}

export function setUp(text: string, expect: string, ...statements: string[]): ScriptLine {
  return control(text, expect, {}, async (context) => {
    await context.script(statements.join(';\n'));
    return { seen: {}, happened: 'The server accepted it.', sql: statements };
  });
}

export const cutListener = moveListener('cut-listener', "Cut Doorbell's listener", 'lost', 'A gap opens.');
export const restoreListener = moveListener(
  'restore-listener',
  "Let Doorbell's listener back in",
  'listening',
  'It registers afresh, inspects, and only then waits for hints.',
);

function moveListener(
  action: 'cut-listener' | 'restore-listener',
  text: string,
  phase: string,
  expect: string,
): ScriptLine {
  return control(text, expect, { phase }, async (context) => {
    await context.act(action);
    const seen = await context.watch(
      () => ({ phase: context.session.ledger.listener.phase }),
      (now) => now.phase === phase,
    );
    return { seen, happened: `Doorbell's listener is ${seen.phase}.` };
  });
}

export function retireConnection(worker: ActorName): ScriptLine {
  const pidOf = ({ stepper }: ScenarioContext) => stepper.state.actors[worker].pid;
  const text = `Close ${worker}'s connection, as a pool does with an idle one`;
  return control(text, 'Its registration ends with it.', { listening: [] }, async (context) => {
    const pid = pidOf(context);
    const sql = `SELECT pg_terminate_backend(${pid})`;
    await context.script(sql);
    await context.until(`${worker}'s connection to end`, () => pidOf(context) !== pid);
    const { listening } = context.stepper.state.actors[worker];
    const happened = `Backend ${pid} has ended; ${worker} listens on ${count(listening.length, 'channel')}.`;
    return { seen: { listening }, happened, sql: [sql] };
  });
}

function control(text: string, expect: string, wanted: object, run: ScriptLine['run']): ScriptLine {
  return { text, kind: 'control', actor: null, expect, wanted, run };
}
