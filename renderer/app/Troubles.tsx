import { useState } from 'react';
import type { Frame } from '../../shared/contract/frame.ts';
import type { ListenerState } from '../../shared/ledger/entries.ts';
import { Time } from '../store/time.tsx';
import { Notice } from '../ui/Notice.tsx';
import { lookUp } from '../ui/vocabulary.ts';

type Props = { subject: string; word: string; reason: string | null; retrying: boolean };

function Trouble({ subject, word, reason, retrying }: Props) {
  const [, tone, meaning] = lookUp(word);
  if (tone !== 'warning' && tone !== 'danger') return null;
  const more = [reason && meaning, tone === 'danger' && retrying && 'Doorbell keeps trying.'].filter(Boolean);
  return (
    <Notice tone={tone}>
      <strong>
        {subject} {word}:
      </strong>{' '}
      {reason ?? meaning}
      {more.length > 0 && <span className="muted"> · {more.join(' ')}</span>}
    </Notice>
  );
}

/** The notice outlasts each attempt to reconnect, or it would blink and shake the columns below it. */
export function ListenerTrouble({ phase, reason }: ListenerState) {
  const [shown, setShown] = useState({ word: phase, reason });
  const attempting = phase === 'connecting' || phase === 'registering';
  if (!attempting && (shown.word !== phase || shown.reason !== reason)) setShown({ word: phase, reason });
  return <Trouble subject="Listener" {...shown} retrying />;
}

export function InspectionTrouble({ inspection, retrying }: Pick<Frame, 'inspection'> & { retrying: boolean }) {
  return (
    inspection && (
      <Trouble subject="Inspection" word={inspection.disposition} reason={inspection.reason} retrying={retrying} />
    )
  );
}

export function ProfileCautions({ profile }: Pick<Frame, 'profile'>) {
  const [dismissedAt, setDismissedAt] = useState<number | null>(null);
  if (!profile) return null;
  const { name, cautions, zoneDoubt, change } = profile;
  return (
    <>
      {zoneDoubt && (
        <Notice tone="warning">
          {zoneDoubt} <span className="muted">Until then, a row that depends on the zone is unknown.</span>
        </Notice>
      )}
      {!zoneDoubt && cautions.length > 0 && (
        <Notice tone="warning">
          <strong>Profile {name}:</strong> {cautions.join('; ')}.{' '}
          <span className="muted">No writes; conclusions are at most inferred.</span>
        </Notice>
      )}
      {change && change.at !== dismissedAt && (
        <Notice tone="warning" onDismiss={() => setDismissedAt(change.at)}>
          <strong>
            The table is read anew since <Time at={change.at} />:
          </strong>{' '}
          {change.reason}.
        </Notice>
      )}
    </>
  );
}
