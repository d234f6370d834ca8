import { Database, Film, RefreshCw, ShieldCheck, ShieldHalf, ShieldOff } from 'lucide-react';
import type { Frame, SessionInfo } from '../../shared/contract/frame.ts';
import type { ReplayView } from '../../shared/contract/recording.ts';
import { QueueSwitch } from '../features/queue/QueueSwitch.tsx';
import { FindingSteps } from '../features/recording/FindingSteps.tsx';
import { RecorderLine } from '../features/recording/RecorderLine.tsx';
import { ArmingPrompt, ArmSwitch } from '../features/stepper/ArmSwitch.tsx';
import { usePreferences } from '../store/preferences.ts';
import { type Screen, useSession, useSessionState } from '../store/session.ts';
import { useDatedClock } from '../store/time.tsx';
import { useRequest } from '../transport/use-request.ts';
import { formatAge, formatMoment, oneLine } from '../ui/format.ts';
import { IconButton } from '../ui/IconButton.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { useShortcut } from '../ui/use-shortcut.ts';
import { Word } from '../ui/Word.tsx';
import { Channels } from './Channels.tsx';
import { InspectionTrouble, ListenerTrouble, ProfileCautions } from './Troubles.tsx';

const SCREENS: { id: Screen; content: string; title: string }[] = [
  { id: 'ledger', content: 'Ledger', title: 'What happens now' },
  { id: 'history', content: 'History', title: 'Waits and incidents of the past, read from the table' },
  { id: 'jobs', content: 'Jobs', title: 'Browse and search the table (j)' },
];

const LEVELS = {
  plain: [ShieldOff, 'no TLS', 'PostgreSQL’s own traffic is not encrypted.'],
  none: [ShieldHalf, 'encrypted, not verified', 'Nothing checked who the server is. Use sslmode=verify-full.'],
  ca: [
    ShieldHalf,
    'encrypted, CA verified',
    'A trusted authority signed the certificate. Its host name was not checked.',
  ],
  full: [ShieldCheck, 'encrypted, verified', 'A trusted authority signed the certificate, and it names this host.'],
} as const;

function Security({ encrypted, verified, tunnel }: SessionInfo['security']) {
  const [Shape, words, meaning] = LEVELS[encrypted ? verified : 'plain'];
  const title = tunnel ? `${meaning} SSH encrypts it as far as ${tunnel}.` : meaning;
  return (
    <span className="status-part security muted" title={title}>
      <Shape />
      <span className="wide-only">{encrypted || tunnel ? words : 'not encrypted'}</span>
      {tunnel && <span className="clip wide-only">· SSH via {tunnel}</span>}
    </span>
  );
}

function Source({ role, address, database, serverVersion }: SessionInfo) {
  return (
    <span className="status-part source" title={`${database}: ${role} at ${address}, PostgreSQL ${serverVersion}`}>
      <Database />
      <strong className="clip">{database}</strong>
    </span>
  );
}

export function SessionBar({ frame }: { frame: Frame }) {
  const { sessionId, info, table, profile, listener, inspection } = frame;
  const { showScreen } = useSession();
  const screen = useSessionState((state) => state.screen);
  const clock = useDatedClock();
  const { send, error, dismiss } = useRequest();
  const inspect = () => send('session.inspect', { sessionId });
  useShortcut('i', inspect);
  return (
    <section className="status" aria-label="Status">
      <div className="status-line session-bar">
        <Tabs label="Screens" tabs={SCREENS} active={screen} onChange={showScreen} />
        <Source {...info} />
        <div className="status-part queue">
          <QueueSwitch frame={frame} />
        </div>
        <Channels
          channels={listener.channels}
          onAdd={async (channel) => (await send('channel.add', { sessionId, channel })).ok}
          onDrop={(channel) => send('channel.drop', { sessionId, channel })}
        />
        <Security {...info.security} />
        <strong className="status-part" role="status" aria-label="Listener">
          <Word
            word={listener.phase}
            reason={
              listener.provenAt === null
                ? null
                : `Backend ${listener.pid ?? 'gone'}, last proven alive at ${clock(listener.provenAt)}.`
            }
          />
        </strong>
        {inspection && (
          <span className="status-part inspection">
            <span className="muted roomy">inspection</span>
            <Word
              word={inspection.disposition}
              reason={`Started at ${clock(inspection.at)}. Cause: ${inspection.cause}.`}
            />
          </span>
        )}
        {table && <IconButton icon={RefreshCw} label="Inspect now" onClick={inspect} />}
        <ArmSwitch frame={frame} />
      </div>
      <ArmingPrompt frame={frame} />
      <RecorderLine recorder={frame.recorder} />
      <ProfileCautions profile={profile} />
      <ListenerTrouble {...listener} />
      <InspectionTrouble inspection={inspection} retrying />
      {error && <Notice onDismiss={dismiss}>{error}</Notice>}
    </section>
  );
}

export function ReplayBar({ frame, replay: { from, to, values, notice } }: { frame: Frame; replay: ReplayView }) {
  const { info, table, listener } = frame;
  const zone = usePreferences((preferences) => preferences.zone);
  const { showScreen } = useSession();
  const screen = useSessionState((state) => state.screen);
  const source = oneLine([table, listener.channels.join(', ')].filter(Boolean).join(' · '));
  return (
    <section className="status" aria-label="Status">
      <div className="status-line session-bar">
        <Tabs label="Screens" tabs={SCREENS.filter(({ id }) => id !== 'jobs')} active={screen} onChange={showScreen} />
        <strong className="word replay">
          <Film />A recording, not live
        </strong>
        <Source {...info} />
        <code className="clip" title={source}>
          {source}
        </code>
        <span className="muted clip push" title="Shown as at its end">
          {formatMoment(from, zone)} – {formatMoment(to, zone)} ({formatAge(to - from)}) · {values ? 'with' : 'without'}{' '}
          values
        </span>
        <FindingSteps />
      </div>
      {notice && <Notice tone="warning">{notice}</Notice>}
      <ProfileCautions profile={frame.profile} />
      <InspectionTrouble inspection={frame.inspection} retrying={false} />
    </section>
  );
}
