import './status.css';
import { Database, RefreshCw } from 'lucide-react';
import { useState } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { ListenerState } from '../../../shared/ledger/entries.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Notice } from '../../ui/Notice.tsx';
import { lookUp } from '../../ui/vocabulary.ts';
import { Word } from '../../ui/Word.tsx';
import { useShortcut } from '../keyboard/use-shortcut.ts';
import { ViewControls } from '../ledger/ViewControls.tsx';
import { Time } from '../preferences/Time.tsx';
import { QueueSwitch } from '../queue/QueueSwitch.tsx';
import { ArmingPrompt } from '../stepper/ArmingPrompt.tsx';
import { ArmSwitch } from '../stepper/ArmSwitch.tsx';
import { Channels } from './Channels.tsx';
import { Security } from './Security.tsx';

function Trouble({ subject, word, reason }: { subject: string; word: string; reason: string | null }) {
  const [, tone, meaning] = lookUp(word);
  if (tone !== 'warning' && tone !== 'danger') return null;
  return (
    <Notice tone={tone}>
      <strong>
        {subject} {word}:
      </strong>{' '}
      {reason ?? meaning}
      {tone === 'danger' && <span className="muted"> · Doorbell keeps trying.</span>}
    </Notice>
  );
}

/** The notice outlasts each attempt to reconnect, or it would blink and shake the columns below it. */
function ListenerTrouble({ phase, reason }: ListenerState) {
  const [shown, setShown] = useState({ word: phase, reason });
  const attempting = phase === 'connecting' || phase === 'registering';
  if (!attempting && (shown.word !== phase || shown.reason !== reason)) setShown({ word: phase, reason });
  return <Trouble subject="Listener" {...shown} />;
}

export function StatusStrip({ frame }: { frame: Frame }) {
  const { sessionId, info, table, profile, listener, inspection } = frame;
  const { send, error, dismiss } = useRequest();
  const inspect = () => send('session.inspect', { sessionId });
  useShortcut('i', inspect);
  return (
    <section className="status" aria-label="Status">
      <div className="status-line">
        <span className="status-part source">
          <Database />
          <strong className="clip" title={`${info.role} at ${info.address}, PostgreSQL ${info.serverVersion}`}>
            {info.database}
          </strong>
        </span>
        <Security {...info.security} />
        <span className="status-part">
          <strong role="status" aria-label="Listener">
            <Word word={listener.phase} />
          </strong>
          {listener.pid !== null && <span className="muted roomy">pid {listener.pid}</span>}
          {listener.provenAt !== null && (
            <span className="muted" title="The last proof that the listener was alive">
              proven <Time at={listener.provenAt} />
            </span>
          )}
        </span>
        {inspection && (
          <span className="status-part">
            <span className="muted">inspection</span>
            <Word word={inspection.disposition} reason={`Cause: ${inspection.cause}`} />
            <span className="muted roomy">
              <Time at={inspection.at} />
            </span>
          </span>
        )}
        <ArmSwitch frame={frame} />
        {table && (
          <button type="button" aria-label="Inspect now" title="Inspect now (i)" onClick={inspect}>
            <RefreshCw />
            <span className="roomy">Inspect now</span>
          </button>
        )}
      </div>
      <div className="status-line">
        <div className="status-part queue">
          <QueueSwitch frame={frame} />
        </div>
        <Channels
          channels={listener.channels}
          onAdd={async (channel) => (await send('channel.add', { sessionId, channel })).ok}
          onDrop={(channel) => send('channel.drop', { sessionId, channel })}
        />
        <ViewControls />
      </div>
      <ArmingPrompt frame={frame} />
      {profile && profile.cautions.length > 0 && (
        <Notice tone="warning">
          <strong>Profile {profile.name}:</strong> {profile.cautions.join('; ')}.{' '}
          <span className="muted">No writes; conclusions are at most inferred.</span>
        </Notice>
      )}
      <ListenerTrouble {...listener} />
      {inspection && <Trouble subject="Inspection" word={inspection.disposition} reason={inspection.reason} />}
      {error && <Notice onDismiss={dismiss}>{error}</Notice>}
    </section>
  );
}
