// What the cases measure, as lines for the terminal and as the rows of docs/performance.md.

/** BENCH_SCALE=0.02 shrinks the large inputs, to check that a case runs. */
export const scaled = (size: number) => Math.round(size * Number(process.env.BENCH_SCALE ?? 1));

export interface Figure {
  own: number;
  baseline?: number;
  unit?: string;
  /** The target. With a baseline it bounds the ratio, unless `isAbsolute`. */
  most?: number;
  least?: number;
  isAbsolute?: boolean;
  /** What was measured of where the time goes. It is shown with a miss. */
  cause?: string;
}

export interface Result {
  cells: [measure: string, target: string, baseline: string, own: string];
  /** Null without a target. */
  met: boolean | null;
  /** Rises as the figure gets worse. */
  rank: number;
}

/** By measure. Where a case measures several variants, the worst stands. */
export const results = new Map<string, Result>();

export const short = (value: number) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export function report(measure: string, { own, baseline, unit = ' ms', most, least, isAbsolute, cause }: Figure) {
  const isRatio = baseline !== undefined && !isAbsolute;
  const value = isRatio ? own / baseline : own;
  const limit = most ?? least;
  const met = limit === undefined ? null : most === undefined ? value >= least : value <= most;
  const target = met === null ? '' : `${most === undefined ? '≥' : '≤'}${limit}${isRatio ? '×' : unit}`;
  const base = baseline === undefined ? '' : short(baseline) + unit;
  const miss = met === false ? `, **missed**${cause ? `: ${cause}` : ''}` : '';
  const figure = `${short(own)}${unit}${isRatio ? `, ${value.toFixed(2)}×` : ''}${miss}`;
  console.log(`  ${measure}: ${figure}${base && `; baseline ${base}`}${target && `; target ${target}`}`);
  const rank = least === undefined ? value : -value;
  if (!(rank <= results.get(measure)?.rank))
    results.set(measure, { cells: [measure, target, base, figure], met, rank });
}

export const tableRow = ({ cells }: Result) => `| ${cells.join(' | ')} |`.replaceAll('|  ', '| ');

export function quantile(samples: number[], share: number) {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1];
}

export const median = (samples: number[]) => quantile(samples, 0.5);

export async function timeOf(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The sides take turns, so that a change in the machine's load falls on them all. */
export async function medians(rounds: number, sides: ((round: number) => Promise<number>)[]) {
  const times = sides.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [side, measure] of sides.entries()) times[side].push(await measure(round));
  }
  return times.map(median);
}

/** A wrong answer fails the case, so that no figure is of a quick failure. */
export const timeOfRight = (question: () => Promise<boolean>) =>
  timeOf(async () => {
    if (!(await question())) throw new Error(`A wrong answer from ${question}`);
  });

/** Each time after the first is followed by its ratio to the first. */
export function printMedians(label: string, times: number[]) {
  const cell = (ms: number, side: number) =>
    `${ms.toFixed(ms < 100 ? 1 : 0).padStart(7)} ms${side === 0 ? '' : ` (${(ms / times[0]).toFixed(1)}×)`.padEnd(9)}`;
  console.log(`  ${label.padEnd(32)}${times.map(cell).join('')}`);
}
