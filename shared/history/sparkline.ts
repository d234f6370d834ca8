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
