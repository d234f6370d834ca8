// npm run fleet [-- --help]
import { Command, InvalidArgumentError, Option } from 'commander';
import { drawFleet, PLANTED, plantedBy } from './draw.ts';
import { count, report } from './score.ts';
import { showFleet, showMisjudged } from './show.ts';
import { judgeSimulated } from './simulated.ts';

function wholeNumber(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const options = new Command('npm run fleet --')
  .option('--simulate', 'run in virtual time, with no database')
  .option('--seed <number>', 'the first seed', wholeNumber, 0)
  .option('--count <fleets>', 'how many fleets', wholeNumber, 1000)
  .addOption(new Option('--cause <planted...>', 'only seeds that plant these').choices([...new Set(PLANTED)]))
  .addOption(new Option('--view <view...>', 'only these views').choices(['live', 'cold']))
  .option('--show <seed>', 'run one fleet, and print it with its misjudged waits', wholeNumber)
  .parse()
  .opts();

const seeds: number[] = options.show === undefined ? [] : [options.show];
for (let seed = options.seed; options.show === undefined && seeds.length < options.count; seed++)
  if (!options.cause || options.cause.includes(plantedBy(seed))) seeds.push(seed);

const began = performance.now();
let jobs = 0;
const judged = seeds.flatMap((seed) => {
  const fleet = drawFleet(seed);
  const { truth, judged } = judgeSimulated(fleet, options.view);
  jobs += fleet.jobs.length;
  if (options.show !== undefined) console.log(`${showFleet(fleet)}\n\n${showMisjudged(truth, judged)}\n`);
  return judged;
});
console.log(report(judged, { seeds: true }));
console.log(
  `\n${count(seeds.length)} fleets, ${count(jobs)} jobs, ${((performance.now() - began) / 1000).toFixed(1)} s`,
);
