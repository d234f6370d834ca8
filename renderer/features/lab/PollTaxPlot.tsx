import { useEffect, useRef } from 'react';
import type { PollTax } from '../../../shared/contract/lab.ts';

const LANE = 30;
const TICKS = 5;
const milliseconds = (value: number) => `${value.toFixed(value < 10 ? 1 : 0)} ms`;

/** Every run is a dot on one axis that starts at zero, so that the two ways compare by eye. */
export function PollTaxPlot({ intervalMs, poll, bell }: PollTax) {
  const figure = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new median means a new measurement to show.
  useEffect(() => void figure.current?.scrollIntoView({ block: 'nearest' }), [poll.medianMs]);
  const lanes = [
    { name: `Poll every ${intervalMs} ms`, ...poll },
    { name: 'Bell', ...bell },
  ];
  const slowest = Math.max(intervalMs, ...poll.samples, ...bell.samples);
  const tickMs = Math.ceil(slowest / TICKS / 25) * 25;
  const x = (ms: number) => `${(100 * ms) / (tickMs * TICKS)}%`;
  const bottom = lanes.length * LANE;
  const summary = lanes.map(({ name, medianMs }) => `${name}: median ${milliseconds(medianMs)}`).join('. ');

  return (
    <figure className="poll-tax" ref={figure}>
      <figcaption className="muted">
        <code>poll-tax</code>: from COMMIT until the job was read. A dot is a run, and the bar is the median.
      </figcaption>
      <svg role="img" aria-label={summary}>
        {Array.from({ length: TICKS + 1 }, (_, index) => index * tickMs).map((ms) => (
          <g key={ms} className="plot-tick">
            <line x1={x(ms)} x2={x(ms)} y2={bottom} />
            <text x={x(ms)} y={bottom + 13}>
              {ms} ms
            </text>
          </g>
        ))}
        {lanes.map(({ name, samples, medianMs }, lane) => (
          <g key={name} transform={`translate(0 ${(lane + 0.5) * LANE})`}>
            <text x={-200} y={4}>
              {name}
            </text>
            <text className="plot-median" x={-16} y={4}>
              {milliseconds(medianMs)}
            </text>
            {samples.map((ms, run) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a sample is known by its run.
              <circle key={run} cx={x(ms)} cy={((run % 5) - 2) * 4} r={2.5}>
                <title>{`Run ${run + 1}: ${milliseconds(ms)}`}</title>
              </circle>
            ))}
            <line className="plot-median" x1={x(medianMs)} x2={x(medianMs)} y1={-13} y2={13} />
          </g>
        ))}
      </svg>
    </figure>
  );
}
