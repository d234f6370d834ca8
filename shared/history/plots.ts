// The four plots of a history, which the window and a report both draw, and sparklines for text.
import type { History, Series } from '../contract/history.ts';
import { formatDuration } from '../wording.ts';

export interface PlotLine {
  name: string;
  tone: 'main' | 'faint' | 'extreme' | 'failure';
  values: (number | null)[];
}

export interface Plot {
  title: string;
  unit: string;
  /** Waits range from a millisecond to hours, so their scale is logarithmic. */
  isDuration: boolean;
  lines: PlotLine[];
}

/** Ticks of a logarithmic scale that read as round durations. */
export const DURATION_TICKS = [1, 10, 100, 1_000, 10_000, 120_000, 1_200_000, 10_800_000, 172_800_000];

export function plotsOf({ from, to, stepMs }: History, series: Series): Plot[] {
  const steps = series.finished.length;
  const perStep = Math.max(...series.arrived, ...series.finished);
  const [unit, unitMs] =
    perStep / stepMs >= 1 / 200
      ? ['second', 1_000]
      : perStep / stepMs >= 1 / 60_000
        ? ['minute', 60_000]
        : ['hour', 3_600_000];
  const rate = (counts: number[]) =>
    counts.map((count, step) => (count * unitMs) / (step < steps - 1 ? stepMs : to - from - step * stepMs));
  const failed: PlotLine[] = series.failed.some(Boolean)
    ? [{ name: 'failed', tone: 'failure', values: rate(series.failed) }]
    : [];
  const average = (title: string, values: number[]): Plot => ({
    title,
    unit: 'jobs, on average',
    isDuration: false,
    lines: [{ name: title.toLowerCase(), tone: 'main', values }],
  });
  return [
    {
      title: 'Wait',
      unit: 'until pickup',
      isDuration: true,
      lines: [
        { name: 'median', tone: 'faint', values: series.waitP50 },
        { name: 'p95', tone: 'main', values: series.waitP95 },
        { name: 'longest', tone: 'extreme', values: series.waitMax },
      ],
    },
    average('Backlog', series.waiting),
    {
      title: 'Throughput',
      unit: `jobs ${unit === 'hour' ? 'an' : 'a'} ${unit}`,
      isDuration: false,
      lines: [
        { name: 'arrived', tone: 'faint', values: rate(series.arrived) },
        { name: 'finished', tone: 'main', values: rate(series.finished) },
        ...failed,
      ],
    },
    average('Running', series.running),
  ];
}

/** The highest value of a plot, or null if it has none. */
export function peakOf({ lines }: Plot): number | null {
  const values = lines.flatMap((line) => line.values.filter((value) => value !== null));
  return values.length > 0 ? Math.max(...values) : null;
}

export function formatValue({ isDuration }: Pick<Plot, 'isDuration'>, value: number): string {
  return isDuration
    ? formatDuration(value)
    : value.toLocaleString('en', { maximumSignificantDigits: value < 1 ? 2 : 3 });
}

const BARS = '▁▂▃▄▅▆▇█';

/** Scaled from zero to its highest point, or to `least` if that is higher. A stretch with no value, or with zero, is blank. */
export function sparkline(values: readonly (number | null)[], width: number, join: 'mean' | 'max', least = 0): string {
  const points = Array.from({ length: Math.min(width, values.length) }, (_, index) => {
    const [from, to] = [index, index + 1].map((place) =>
      Math.floor((place * values.length) / Math.min(width, values.length)),
    );
    const part = values.slice(from, to).map((value) => value ?? 0);
    return join === 'max' ? Math.max(...part) : part.reduce((sum, value) => sum + value, 0) / part.length;
  });
  const highest = Math.max(least, ...points);
  return points.map((point) => (point > 0 ? BARS[Math.ceil((point / highest) * BARS.length) - 1] : ' ')).join('');
}
