import './lab.css';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { LabAction, LabStatus } from '../../../shared/contract/lab.ts';
import { useSession } from '../../store/session.ts';
import { Time } from '../../store/time.tsx';
import { useRequest } from '../../transport/use-request.ts';
import { Snippet } from '../../ui/Copy.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Tabs } from '../../ui/Tabs.tsx';
import { ACTION_LABELS, actionGroups } from './actions.ts';
import { Guide } from './Guide.tsx';
import { Scenarios } from './Scenarios.tsx';
import { useLab } from './store.ts';

function WorkerState({ state, cut, forgetsToRescan, jobsDone }: LabStatus['worker']) {
  const tone = { stopped: 'muted', listening: 'good', reconnecting: 'warning' }[state];
  return (
    <p className="muted" role="status" aria-label="Worker">
      <strong className={tone}>{state}</strong>
      {cut && ' · cut off'} · {forgetsToRescan ? 'forgets to rescan' : 'rescans after each LISTEN'} · {jobsDone} done
    </p>
  );
}

function Controls({ frame }: { frame: Frame }) {
  const { send, error, dismiss } = useRequest();
  const session = useSession();
  const { lab, sessionId } = frame;
  if (!lab) return null;
  const act = (action: LabAction) => send('lab.act', { sessionId, action });
  async function showBreakpoints() {
    if (lab?.tappedWorker || (await act('start-tapped-worker')).ok) session.showPanel('stepper');
  }
  return (
    <div className="lab">
      <Guide lab={lab} rows={frame.rows} act={act} />
      <div className="lab-controls scroll">
        {actionGroups(lab).map(({ title, actions }) => (
          <fieldset key={title} aria-label={title}>
            <span className="muted">{title}</span>
            <div>
              {actions.map((action, slot) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: a button keeps the focus when it turns into its opposite.
                <button key={slot} type="button" onClick={() => act(action)}>
                  {ACTION_LABELS[action]}
                </button>
              ))}
              {title === 'Worker' && (
                <button type="button" onClick={showBreakpoints}>
                  Try breakpoints
                </button>
              )}
              {title === 'Worker' && <WorkerState {...lab.worker} />}
            </div>
          </fieldset>
        ))}
        {error && <Notice onDismiss={dismiss}>{error}</Notice>}
        {lab.last && (
          <div className="lab-last">
            <p role="status" aria-label="Last action">
              <span className="muted">
                <Time at={lab.last.at} />
              </span>{' '}
              {lab.last.summary}
            </p>
            {lab.last.sql && <Snippet what="the SQL" text={lab.last.sql} />}
          </div>
        )}
      </div>
    </div>
  );
}

const PAGES = [
  { id: 'guide' as const, content: 'Guide' },
  { id: 'scenarios' as const, content: 'Scenarios' },
];

export function LabTab({ frame }: { frame: Frame }) {
  const { page, remember } = useLab();
  return (
    <div className="lab-pages">
      <Tabs label="The lab’s pages" tabs={PAGES} active={page} onChange={(page) => remember({ page })} />
      {page === 'guide' ? <Controls frame={frame} /> : <Scenarios frame={frame} />}
    </div>
  );
}
