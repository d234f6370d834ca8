import { pass, type Rule, unknown } from '../../check.ts';
import { count, duration } from '../../wording.ts';
import { answerOf, STUCK_MS, unsurveyed } from './common.ts';

export const notifyCommitLock: Rule = {
  code: 'notify-commit-lock',
  seen: 'live',
  check(situation) {
    const { survey, earlierSurvey } = situation;
    const locks = answerOf(survey?.server.commitLocks);
    if (!survey || !locks) return unsurveyed(situation, 'commitLocks');
    const earlier = answerOf(earlierSurvey?.server.commitLocks) ?? [];
    const apart = survey.at - (earlierSurvey?.at ?? survey.at);
    const lasted = locks.filter(({ transaction }) => earlier.some((lock) => lock.transaction === transaction));
    const holder = locks.find(({ granted }) => granted);
    const waiters = locks.filter(({ granted }) => !granted);
    if (waiters.length === 0) {
      return holder && lasted.includes(holder)
        ? unknown(`Backend ${holder.pid} held the NOTIFY commit lock in two surveys, but no commit waits for it.`)
        : pass('No commit is waiting for the NOTIFY commit lock.');
    }
    const longest = Math.max(...waiters.map((lock) => lock.waitedMs ?? (lasted.includes(lock) ? apart : 0)));
    const waitedBefore = earlier.filter(({ granted }) => !granted).length;
    if (waitedBefore === 0 && longest < STUCK_MS)
      return unknown('A commit was waiting for the NOTIFY commit lock, but in one survey only.');
    const isStuck = waitedBefore > 0 && longest >= STUCK_MS;
    return {
      status: isStuck ? 'fail' : 'warn',
      basis: 'observed',
      // Short waits are the ordinary price of many notifying commits.
      quiet: !isStuck,
      summary: `Commits that notify are queueing: ${count(waiters.length, 'transaction')} behind the lock that they all take, in any database of this server.`,
      evidence: [
        `The longest has waited ${duration(longest)}; the survey before showed ${count(waitedBefore, 'waiter')}.`,
        ...(holder
          ? [`Backend ${holder.pid} holds the lock${holder.waitEvent ? `, and waits on ${holder.waitEvent}` : ''}.`]
          : []),
      ],
      remedy:
        holder?.waitEvent === 'SyncRep'
          ? 'The holder is waiting for a synchronous standby: bring that back, or correct synchronous_standby_names.'
          : 'Fix the slow commit first; then ring from fewer transactions, for example by batching enqueues.',
      jobs: [],
    };
  },
};
