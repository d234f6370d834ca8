import './details.css';
import { MousePointerClick, Unplug } from 'lucide-react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { CopyButton } from '../../ui/Copy.tsx';
import { Empty } from '../../ui/Empty.tsx';
import { oneLine } from '../../ui/format.ts';
import { Word } from '../../ui/Word.tsx';
import { GapSpan } from '../ledger/Entry.tsx';
import { Time } from '../preferences/Time.tsx';
import { Facts } from './Facts.tsx';
import { JobView } from './JobView.tsx';
import { ValueView } from './ValueView.tsx';

export function DetailsTab({ frame: { details, sessionId } }: { frame: Frame }) {
  if (!details) {
    return (
      <Empty icon={MousePointerClick} title="Select a hint, a row or an action">
        Its relatives light up in the other columns, and the evidence for it appears here.
      </Empty>
    );
  }
  const { subject, facts } = details;
  if (subject.kind === 'gap') {
    return (
      <Empty
        icon={Unplug}
        title="A gap in Doorbell’s own listener"
        action={
          <p>
            Hints sent in a gap may never arrive, and PostgreSQL does not repeat them. It says nothing about your
            workers’ connections.
          </p>
        }
      >
        <GapSpan from={subject.from} to={subject.to} />
        <br />
        {subject.reason}
      </Empty>
    );
  }
  return (
    <div className="details">
      <div className="evidence">
        {subject.kind === 'hint' ? (
          <div className="line">
            <h3 className="clip">
              Hint on <code>{oneLine(subject.channel)}</code>
            </h3>
            <span className="muted">
              at <Time at={subject.at} /> from pid {subject.pid}
            </span>
          </div>
        ) : (
          <div className="line">
            <h3 className="clip">
              Row <code>{oneLine(subject.id)}</code>
            </h3>
            <CopyButton what="the id" text={subject.id} />
            <Word word={subject.state} />
            <span className="muted clip">
              {subject.status !== null && (
                <>
                  status <code>{oneLine(subject.status)}</code> ·{' '}
                </>
              )}
              found by {subject.foundBy} at <Time at={subject.foundAt} />
            </span>
          </div>
        )}
        <Facts facts={facts} />
      </div>
      {subject.kind === 'hint' ? (
        <ValueView what="payload" text={subject.payload} />
      ) : (
        <JobView key={subject.id} sessionId={sessionId} id={subject.id} version={subject.version} />
      )}
    </div>
  );
}
