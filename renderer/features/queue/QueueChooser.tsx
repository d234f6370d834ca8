import './queue.css';
import { useState } from 'react';
import type { PartialChoices, QueueQuestion } from '../../../shared/contract/queue-choice.ts';
import { ProfileReview } from './ProfileReview.tsx';
import { QueueList } from './QueueList.tsx';
import { TableEditor } from './TableEditor.tsx';

export type Screen = QueueQuestion | { kind: 'editor'; choices: PartialChoices };

type Props = { sessionId: string; first: Screen; current?: string | null };

export function QueueChooser({ sessionId, first, current = null }: Props) {
  const [screen, setScreen] = useState(first);
  const common = { sessionId, onBack: () => setScreen({ kind: 'queue' }) };
  return (
    <section className="chooser" aria-label="Choose a queue" data-screen={screen.kind}>
      {screen.kind === 'queue' && <QueueList sessionId={sessionId} current={current} onShow={setScreen} />}
      {screen.kind === 'profile' && <ProfileReview {...common} file={screen.file} definition={screen.definition} />}
      {screen.kind === 'editor' && <TableEditor {...common} initial={screen.choices} />}
    </section>
  );
}
