import type { IdleTimeouts } from '../../../evidence/server-survey.ts';
import { quoteName } from '../../../quote.ts';
import type { Life } from '../../../workers/life.ts';
import { currentLife } from '../../../workers/worker.ts';
import { type Outcome, pass, type Rule, unknown } from '../../check.ts';
import { duration, moment } from '../../wording.ts';
import { answerOf, connectionLabel, OWN_ROUTE, unsurveyed } from './common.ts';

/** How late the server may be in ending a session. */
const SLACK_MS = 250;
const RECENT_LIVES = 3;
const LIMIT = "Hints do not reset the timer. A worker's own SET cannot be seen.";

export const idleSessionTimeout: Rule = {
  code: 'idle-session-timeout',
  seen: 'risk',
  check(situation) {
    const { ledger, workers, survey, toServer } = situation;
    const timeouts = answerOf(survey?.server.idleTimeouts);
    const found =
      timeouts &&
      fromSettings(
        timeouts,
        workers.workers.map(({ lives }) => lives),
        workers.connected.map(currentLife),
      );
    const own = ledger.gaps.findLast(({ code }) => code === '57P05');
    if (!own || found?.status === 'warn') return found ?? unsurveyed(situation, 'idleTimeouts');
    return warning("The server ended Doorbell's listener for being idle.", [
      `It was closed with 57P05 after ${moment(toServer(own.from))}.`,
      OWN_ROUTE,
    ]);
  },
};

function fromSettings(timeouts: IdleTimeouts, histories: readonly Life[][], connected: readonly Life[]): Outcome {
  const limitOf = ({ latest }: Life) => limitFor(timeouts, latest.role) ?? 0;
  const survives = (life: Life) => life.lastSeenAt - (life.latest.startedAt ?? Infinity) > limitOf(life) + SLACK_MS;
  const ended = histories
    .flatMap((lives) => lives.slice(-RECENT_LIVES))
    .filter((life) => endedAtLimit(life, limitOf(life)));
  // Once may be chance, and a worker that has come to outlive the limit is cured.
  const keepsDropping = (lives: Life[]) =>
    lives.slice(-RECENT_LIVES).filter((life) => ended.includes(life)).length > 1 && !survives(lives.at(-1) as Life);
  const last = ended.at(-1);
  if (last) {
    const evidence = ended
      .slice(-5)
      .map(
        (life) =>
          `${connectionLabel(life)} had gone by ${moment(life.goneAt ?? 0)}, as its ${duration(limitOf(life))} ran out.`,
      );
    return {
      ...warning(
        `A worker's listener drops after ${duration(limitOf(last))}, its role's idle_session_timeout.`,
        evidence,
      ),
      quiet: !histories.some(keepsDropping),
    };
  }
  const roles =
    connected.length > 0
      ? connected.filter((life) => !survives(life) || limitOf(life) === 0).map(({ latest }) => latest.role)
      : [null, ...timeouts.overrides.map(({ role }) => role)];
  const limits = [...new Set(roles)].map((role) => ({ role, ms: limitFor(timeouts, role) }));
  const limited = limits.filter(({ ms }) => (ms ?? 0) > 0);
  if (limited.length > 0) {
    return warning('idle_session_timeout is set, and would end a listener that only waits.', [
      ...limited
        .slice(0, 10)
        .map(
          ({ role, ms }) =>
            `It is ${duration(ms ?? 0)} ${role === null ? 'by default' : `for role ${quoteName(role)}`} in this database.`,
        ),
      ...(connected.length === 0 ? ['No worker is seen, so its role is not known.'] : []),
      LIMIT,
    ]);
  }
  if (limits.some(({ ms }) => ms === null))
    return unknown("An override for Doorbell's connection hides the server's idle_session_timeout.");
  return pass('No idle_session_timeout is seen to threaten a listener.', 'inferred');
}

function limitFor({ overrides, serverMs }: IdleTimeouts, role: string | null): number | null {
  return overrides.find((override) => override.role === null || override.role === role)?.ms ?? serverMs;
}

function endedAtLimit({ goneAt, lastSeenAt, latest: { state, stateAt } }: Life, limit: number): boolean {
  if (limit === 0 || goneAt === null || state !== 'idle' || stateAt === null) return false;
  return lastSeenAt - SLACK_MS <= stateAt + limit && stateAt + limit <= goneAt + SLACK_MS;
}

function warning(summary: string, evidence: string[]): Outcome {
  const remedy = 'SET idle_session_timeout = 0; -- on the listening connection, before LISTEN';
  return { status: 'warn', basis: 'inferred', quiet: true, summary, evidence, remedy, jobs: [] };
}
