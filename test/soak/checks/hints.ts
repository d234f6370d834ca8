import { rings } from '../record.ts';
import { registrationsIn } from './registrations.ts';

/**
 * Exact means: each life of the listener heard one unbroken run of the committed hints, in commit order, which takes in
 * all from its LISTEN to its last heartbeat. Where the run ends after that, the bytes on Doorbell's sockets decide.
 * Every hint that it did not hear lies in a gap that it reported.
 */
export function checkHints({ queue, moves, notes, totals, hintsOnWire }) {
  const problems: string[] = [];
  const sent = moves.filter(rings);
  const places = new Map(sent.map(({ job }, place) => [queue.prefix + job, place]));
  const lives = registrationsIn(notes);
  let heard = 0;
  let owed = 0;
  for (const { notBefore, from, provenAt, hints } of lives) {
    const run = hints.map(({ payload }) => places.get(payload));
    for (const [index, place] of run.entries()) {
      const hint = `the hint "${hints[index].payload}"`;
      if (place === undefined) problems.push(`${hint} was never committed`);
      else if (sent[place].visibleBy < notBefore) problems.push(`${hint} is older than its connection`);
      else if (index > 0 && place !== run[index - 1] + 1) problems.push(`${hint} is out of turn`);
    }
    for (const [place, { job, committedAt, visibleBy }] of sent.entries()) {
      if (committedAt < from || visibleBy > provenAt) continue;
      owed++;
      if (!run.includes(place)) problems.push(`the hint for job ${job} was lost while the listener was up`);
    }
    heard += run.length;
  }
  const arrived = new Set(lives.flatMap(({ hints }) => hints.map(({ payload }) => payload)));
  const gaps = notes.filter(({ type, to }) => type === 'gap' && to !== null);
  for (const { job, committedAt, visibleBy } of sent) {
    if (arrived.has(queue.prefix + job) || committedAt < lives[0].from) continue;
    if (!gaps.some(({ from, to }) => from <= visibleBy && committedAt <= to + 1))
      problems.push(`the hint for job ${job} was lost outside every gap`);
  }
  if (totals.hints !== heard || totals.hints !== hintsOnWire)
    problems.push(`the total is ${totals.hints}, but ${heard} were listed and ${hintsOnWire} arrived`);
  const losses = lives.filter(({ lostAt }) => lostAt < Infinity).length;
  if (totals.gaps !== losses) problems.push(`${totals.gaps} gaps are counted for ${losses} lost registrations`);
  return { problems, sent: sent.length, heard, owed, gaps: totals.gaps };
}
