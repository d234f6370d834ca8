import type { Mark } from './lanes.ts';

/** A mark at one moment, centred on `x` and `y`. Each kind has its own outline, so colour is never the only signal. */
export function Shape({ shape, x, y, count = 1 }: { shape: Mark['shape']; x: number; y: number; count?: number }) {
  const height = Math.min(14, 7 + 2 * Math.log2(count));
  switch (shape) {
    case 'hint':
      return <rect x={x - 1} y={y - height / 2} width={2} height={height} />;
    case 'job':
      return <rect x={x - 2.5} y={y - height / 2 + 1} width={5} height={height - 2} rx={1} />;
    case 'waiting':
      return <path d={`M${x} ${y - 4}l4 8h-8z`} />;
    case 'finding':
      return <path d={`M${x} ${y - 5}l5 5l-5 5l-5 -5z`} />;
    default:
      return <circle cx={x} cy={y} r={2.75} />;
  }
}
