import { RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { describeWhy } from '../../../shared/why/judge.ts';
import { PLAIN_WORDING } from '../../../shared/wording.ts';
import { useZonedText } from '../../store/time.tsx';
import { IconButton } from '../../ui/IconButton.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Word } from '../../ui/Word.tsx';
import { CheckView } from '../findings/CheckView.tsx';
import { useJobRequest } from './use-job-request.ts';

const GATE_ORDER = { fail: 0, unknown: 1, pass: 2 };

export function WhyView({ id, version }: { id: string; version?: string }) {
  const zoned = useZonedText();
  const [asked, setAsked] = useState(0);
  const reply = useJobRequest('job.why', id, `${version} ${asked}`);
  if (!reply) return <p className="why muted">Checking the gates…</p>;
  const again = <IconButton icon={RefreshCw} label="Ask again" onClick={() => setAsked(asked + 1)} />;
  if (!reply.ok) {
    return (
      <Notice>
        {reply.error} {again}
      </Notice>
    );
  }
  const { next, gates, findings } = reply.value;
  const reason = describeWhy(reply.value, PLAIN_WORDING).summary;
  return (
    <section aria-label="Why">
      <div className="why">
        <div className="line">
          <Word word={next} />
          <p>{zoned(reason)}</p>
          <span className="push" />
          {again}
        </div>
        <ul aria-label="Gates">
          {gates
            .toSorted((a, b) => GATE_ORDER[a.status] - GATE_ORDER[b.status])
            .map(({ name, status, detail }) => (
              <li key={name} className="fact gate" aria-label={name}>
                <Word word={status} />
                <span>{name}</span>
                <p className="muted">{zoned(detail)}</p>
              </li>
            ))}
        </ul>
      </div>
      {findings.map((check) => (
        <CheckView key={check.code} check={check} />
      ))}
    </section>
  );
}
