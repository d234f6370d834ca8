import './scenarios.css';
import { useState } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { Input } from '../../../shared/contract/requests.ts';
import { useRequest } from '../../transport/use-request.ts';
import { focusPanel } from '../../ui/focus.ts';
import { Notice } from '../../ui/Notice.tsx';
import { Catalogue } from './Catalogue.tsx';
import { Experiments } from './Experiments.tsx';
import { ScenarioView } from './ScenarioView.tsx';
import { useScenarios } from './use-scenarios.ts';

export function Scenarios({ frame }: { frame: Frame }) {
  const { sessionId } = frame;
  const state = useScenarios(frame);
  const { send, error, dismiss } = useRequest();
  const [showsExperiments, setShowsExperiments] = useState(false);
  // A measurement may have begun before this tab was shown. Its results stay up when it ends.
  if (state?.progress && !showsExperiments) setShowsExperiments(true);
  if (!state) return null;

  const { open, catalogue } = state;
  const act = (action: Input<'scenario.act'>['action']) => send('scenario.act', { sessionId, action });
  const begin = (name: string) => send('scenario.open', { sessionId, name });
  /** The button that turns the page goes with it, and must not take the focus along. */
  function turnPage(change: () => void) {
    focusPanel();
    change();
  }

  return (
    <div className="scenarios">
      {error && <Notice onDismiss={dismiss}>{error}</Notice>}
      {showsExperiments ? (
        <Experiments
          state={state}
          onMeasure={(names) => send('scenario.measure', { sessionId, names })}
          onStop={() => act('pause')}
          onBack={() => turnPage(() => setShowsExperiments(false))}
        />
      ) : open ? (
        <ScenarioView
          scenario={open}
          act={act}
          onRestart={() => begin(open.name)}
          onBack={() => turnPage(() => act('close'))}
        />
      ) : (
        <Catalogue
          scenarios={catalogue}
          onPick={(name) => turnPage(() => begin(name))}
          onExperiments={() => turnPage(() => setShowsExperiments(true))}
        />
      )}
    </div>
  );
}
