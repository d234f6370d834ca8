/** BENCH_SCALE=0.02 shrinks the large inputs, to check that a measure runs. */
export const scaled = (size: number) => Math.round(size * Number(process.env.BENCH_SCALE ?? 1));

/** Whether each target so far was met. */
export const outcomes: boolean[] = [];

export function quantile(samples: number[], share: number) {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1];
}

export const median = (samples: number[]) => quantile(samples, 0.5);

export function printTimes(label: string, samples: number[], remark = '') {
  const ms = (value: number) => `${value.toFixed(2).padStart(8)} ms`;
  console.log(`  ${label.padEnd(26)} median ${ms(median(samples))}   p99 ${ms(quantile(samples, 0.99))}   ${remark}`);
}

export function against(ratio: number, unit: string, target: string, met: boolean) {
  return `${ratio.toFixed(2)}× bare pg's ${unit} ${verdict(target, met)}`;
}

export function verdict(target: string, met: boolean) {
  outcomes.push(met);
  return `(target ${target}: ${met ? 'met' : 'MISSED'})`;
}
