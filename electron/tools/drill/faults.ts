// Each drill: how its fault is staged, and what cures a worker that does not survive it.
import { type Outcome, unknown } from '../../../shared/findings/check.ts';
import { duration } from '../../../shared/findings/wording.ts';
import type { DrillCode } from './codes.ts';
import { failure, type Trial, unstaged } from './trial.ts';

const SEVERAL = 5;
const HINT_TRAVEL_MS = 1_000;

function needBell({ ground }: Trial): void {
  if (!ground.jobs.canRing) throw unstaged('Doorbell knows no hint that it may send to this queue');
}

async function jobAndHint(trial: Trial): Promise<Outcome> {
  await trial.enqueue();
  return trial.judge();
}

export const FAULTS: Record<DrillCode, { remedy: string; run(trial: Trial): Promise<Outcome> }> = {
  wake: {
    remedy: "LISTEN on the queue's channel, outside any transaction, and claim on every notification.",
    async run(trial) {
      await trial.startIdle({ needsListener: false });
      return jobAndHint(trial);
    },
  },
  'startup-backlog': {
    remedy: 'Drain the queue at start-up, without waiting for a hint.',
    async run(trial) {
      await trial.enqueue();
      await trial.start();
      return trial.judge();
    },
  },
  'startup-race': {
    remedy: 'Wait for LISTEN to commit, and only then drain the queue.',
    async run(trial) {
      const listen = trial.hold(trial.ground.tap.holdListen());
      await trial.start();
      if (!(await listen.reached())) throw unstaged('the worker sent no LISTEN through the relay');
      await trial.quiet();
      await trial.enqueue();
      listen.release();
      return trial.judge();
    },
  },
  reconnect: {
    remedy: 'After every reconnect, LISTEN and then drain: hints sent in the gap are gone.',
    async run(trial) {
      await trial.startIdle();
      trial.ground.tap.fault('refuse');
      if (!(await trial.until(() => trial.listeners.length === 0))) throw unstaged('the listener stayed connected');
      await trial.enqueue();
      trial.ground.tap.fault('restore');
      return trial.judge();
    },
  },
  relisten: {
    remedy: 'Send LISTEN on every new connection: a subscription ends with its session.',
    async run(trial) {
      await trial.startIdle();
      const before = trial.listeners;
      trial.ground.tap.fault('cut');
      await trial.until(() => trial.listeners.some((link) => !before.includes(link)));
      await trial.quiet();
      return jobAndHint(trial);
    },
  },
  drain: {
    remedy: 'Claim until a claim finds nothing: one hint can stand for many jobs.',
    async run(trial) {
      await trial.startIdle();
      await trial.enqueue(SEVERAL);
      const outcome = await trial.judge();
      if (outcome.status === 'pass' && trial.hints >= SEVERAL * trial.listeners.length)
        throw unstaged('each job came with a hint of its own');
      return outcome;
    },
  },
  'hint-during-drain': {
    remedy: 'Remember a hint that arrives during a claim, and claim again afterwards.',
    async run(trial) {
      const { tap, jobs } = trial.ground;
      await trial.startIdle();
      const reply = trial.hold(tap.holdEmptyClaim());
      await (jobs.canRing ? jobs.ring() : trial.enqueue());
      if (!(await reply.reached())) throw unstaged('the worker made no claim that found nothing');
      await trial.enqueue();
      // On a connection that both listens and claims, the hint waits behind the reply.
      await trial.until(() => trial.hints > 0, HINT_TRAVEL_MS);
      // Time for the worker to read the hint first.
      await trial.until(() => false, HINT_TRAVEL_MS / 5);
      reply.release();
      return trial.judge();
    },
  },
  'phantom-hint': {
    remedy: 'Treat a claim that finds nothing as normal, and go back to waiting.',
    async run(trial) {
      needBell(trial);
      await trial.startIdle();
      await trial.ground.jobs.ring();
      await trial.quiet();
      return jobAndHint(trial);
    },
  },
  'duplicate-hint': {
    remedy: "Let the row decide: claim only where the job's state is still ready.",
    async run(trial) {
      const { jobs } = trial.ground;
      needBell(trial);
      await trial.startIdle();
      const ids = await trial.enqueue();
      const outcome = await trial.judge();
      if (outcome.status !== 'pass') return outcome;
      const isOver = async () => (await jobs.rows(ids)).every(({ state }) => state === 'done');
      if (!(await trial.until(isOver)))
        return unknown('The job did not succeed in time, so a second claim could not be told from a retry.');
      await trial.quiet();
      const [before] = await jobs.rows(ids);
      await jobs.ring(ids[0]);
      await trial.quiet();
      const [after] = await jobs.rows(ids);
      if (after && after.version !== before?.version)
        return failure('The finished job was written again after a second hint.');
      return { ...outcome, summary: `${outcome.summary} A second hint changed nothing.` };
    },
  },
  'half-open': {
    remedy:
      'Send a heartbeat with a deadline on the listener, and reconnect when it is missed. If yours is slower, raise --heartbeat.',
    async run(trial) {
      const { tap, deadlineMs, heartbeatMs } = trial.ground;
      await trial.startIdle();
      tap.fault('black-hole');
      await trial.enqueue();
      const outcome = await trial.judge(heartbeatMs + deadlineMs);
      return {
        ...outcome,
        evidence: [
          ...outcome.evidence,
          `It had ${duration(heartbeatMs)} to notice the silence, and ${duration(deadlineMs)} more to claim.`,
        ],
      };
    },
  },
};
