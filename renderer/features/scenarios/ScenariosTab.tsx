import './scenarios.css';
import { ListChecks } from 'lucide-react';
import { useState } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { Input } from '../../../shared/contract/requests.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Empty } from '../../ui/Empty.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Catalogue, EXPERIMENTS } from './Catalogue.tsx';
import { Experiments } from './Experiments.tsx';
import { ScenarioView } from './ScenarioView.tsx';
import { useScenarios } from './use-scenarios.ts';

export function ScenariosTab({ frame }: { frame: Frame }) {
  const { sessionId } = frame;
  const state = useScenarios(frame);
  const { send, error, dismiss } = useRequest();
  const [choseExperiments, setChoseExperiments] = useState<boolean | null>(null);
  if (!state) return null;

  const { open, progress, results, catalogue } = state;
  const showsExperiments = progress !== null || (choseExperiments ?? (!open && results.length > 0));
  const act = (action: Input<'scenario.act'>['action']) => send('scenario.act', { sessionId, action });
  function pick(name: string) {
    setChoseExperiments(name === EXPERIMENTS);
    if (name !== EXPERIMENTS && name !== open?.name) send('scenario.open', { sessionId, name });
  }

  return (
    <div className="scenarios">
      <Catalogue
        scenarios={catalogue}
        current={showsExperiments ? EXPERIMENTS : open?.name}
        locked={progress !== null}
        onPick={pick}
      />
      <div className="scenario-pane">
        {error && <Notice onDismiss={dismiss}>{error}</Notice>}
        {showsExperiments ? (
          <Experiments
            state={state}
            onMeasure={(names) => send('scenario.measure', { sessionId, names })}
            onStop={() => act('pause')}
          />
        ) : open ? (
          <ScenarioView
            key={open.name}
            scenario={open}
            act={act}
            restart={() => send('scenario.open', { sessionId, name: open.name })}
          />
        ) : (
          <Empty icon={ListChecks} title="Pick a scenario">
            Each says what to expect, runs on this PostgreSQL a line at a time, and shows what really happened. Opening
            one empties the lab’s queue and stops its worker.
          </Empty>
        )}
      </div>
    </div>
  );
}
