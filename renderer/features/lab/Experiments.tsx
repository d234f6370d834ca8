import { ArrowLeft, Play } from 'lucide-react';
import type { ScenariosState } from '../../../shared/contract/lab.ts';
import { IconButton } from '../../ui/IconButton.tsx';
import { SCROLLABLE } from '../../ui/scrollable.ts';
import { Agreement } from './Agreement.tsx';
import { PollTaxPlot } from './PollTaxPlot.tsx';

type Props = { state: ScenariosState; onMeasure(names?: string[]): void; onStop(): void; onBack(): void };

export function Experiments({ state: { experiments, results, progress }, onMeasure, onStop, onBack }: Props) {
  const latency = results.find((result) => result.latency)?.latency;
  const passed = results.filter((result) => result.passed === result.runs).length;
  return (
    <section className="scenario" aria-label="Experiments">
      <header className="line">
        {!progress && <IconButton icon={ArrowLeft} label="Back to the scenarios" onClick={onBack} />}
        <h3>Experiments</h3>
        <span role="status" aria-label="Measurement" className="muted clip push">
          {progress
            ? `Measuring ${progress.name}`
            : results.length > 0
              ? `${results.length} measured, ${results.length - passed} failed`
              : 'Measured here and now, on the lab’s PostgreSQL'}
        </span>
        {progress && <progress aria-label="Runs" value={progress.done} max={progress.total} />}
        <button type="button" className="primary" onClick={() => (progress ? onStop() : onMeasure())}>
          {progress ? 'Stop' : 'Measure'}
        </button>
      </header>
      <div className="scroll" {...SCROLLABLE}>
        {latency && <PollTaxPlot {...latency} />}
        <table>
          <thead>
            <tr>
              <th className="experiment-name">Experiment</th>
              <th>Must hold</th>
              <th className="experiment-passed">Passed</th>
              <th className="experiment-again">
                <span className="spoken">Measure one</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {experiments.map(({ name, claim }) => {
              const result = results.find((one) => one.name === name);
              return (
                <tr key={name}>
                  <td className="mono">{name}</td>
                  <td>
                    {claim}
                    {[...new Set(result?.failures)].map((failure) => (
                      <p key={failure} className="danger">
                        {failure}
                      </p>
                    ))}
                  </td>
                  <td className="experiment-passed muted">
                    {result && progress?.name !== name ? (
                      <Agreement agrees={result.passed === result.runs}>
                        {result.passed} of {result.runs}
                      </Agreement>
                    ) : progress?.name === name ? (
                      'measuring…'
                    ) : (
                      'not run'
                    )}
                  </td>
                  <td className="experiment-again">
                    {!progress && (
                      <IconButton icon={Play} label={`Measure ${name}`} onClick={() => onMeasure([name])} />
                    )}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </section>
  );
}
