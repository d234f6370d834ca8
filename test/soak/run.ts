// npm run soak [-- --faults N --seed N]
import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import { problemsIn, soak } from './soak.ts';

const MOST_UNKNOWN = 0.02;

function wholeNumber(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

function tally(names: string[]) {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([name, count]) => `${count} ${name}`);
}

const { faults, seed } = new Command('npm run soak --')
  .option('--faults <count>', 'how many faults to cause', wholeNumber, 500)
  .option('--seed <number>', 'fixes the faults and the jobs', wholeNumber, randomInt(1e6))
  .parse()
  .opts();

console.log(`Seed ${seed}, ${faults} faults`);
const began = performance.now();
const result = await soak({ faults, seed, onFault: (number, label) => console.error(`  ${number}: ${label}`) });
const seconds = ((performance.now() - began) / 1000).toFixed(0);
console.log(`\n${result.survived.length} faults survived in ${seconds} s: ${tally(result.survived).join('; ')}`);

const problems = problemsIn(result);
for (const { payload, rows, hints, verdicts, findings, leaks } of result.queues) {
  const { standing } = verdicts;
  const wakes = (some) => tally(some.map(({ wake }) => wake)).join(', ');
  const unknown = standing.filter(({ wake }) => wake === 'unknown');
  const share = unknown.length / standing.length;
  if (share >= MOST_UNKNOWN) problems.push(`${payload}, verdicts: ${MOST_UNKNOWN * 100}% or more are unknown`);
  console.log(`
With ${payload} payloads
  Jobs      ${rows.jobs}; ${rows.stayed} stayed ready through a read of the head
  Hints     ${hints.sent} committed, ${hints.heard} heard, ${hints.owed} before a heartbeat; ${hints.gaps} gaps
  Verdicts  ${standing.length}: ${wakes(standing)}
  Silent    ${wakes(standing.filter(({ move }) => move === 'silent'))}
  Unknown   ${[`${(share * 100).toFixed(2)}%`, ...tally(unknown.map(({ reason }) => reason))].join('\n              ')}
  Findings  ${findings.codes.join(', ') || 'none'}
  Held      ${leaks.last.sockets} sockets, ${leaks.last.timers} timers, ${(leaks.grown / 2 ** 20).toFixed(1)} MB more for ${leaks.last.rows} rows`);
}
console.log(`\n${problems.length === 0 ? 'Every check passed.' : problems.join('\n')}`);
process.exitCode = problems.length === 0 ? 0 : 1;
