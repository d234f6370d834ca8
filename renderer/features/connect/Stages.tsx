import { Check, TriangleAlert, X } from 'lucide-react';
import { useEffect, useRef } from 'react';
import type { Stage } from '../../../shared/contract/connections.ts';

const NAMES = { ssh: 'SSH', reach: 'Reach', tls: 'TLS', login: 'Login', hints: 'Hints', queue: 'Queue' };
const STATUSES = {
  pass: [Check, 'good', 'passed'],
  warn: [TriangleAlert, 'warning', 'warning'],
  fail: [X, 'danger', 'failed'],
} as const;

export function Stages({ stages }: { stages: Stage[] }) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    if (stages.length > 0) list.current?.scrollIntoView({ block: 'nearest' });
  }, [stages]);
  return (
    <ol className="stages wide" aria-label="Stages" aria-live="polite" ref={list}>
      {stages.map(({ name, status, detail }) => {
        const [Shape, tone, word] = STATUSES[status];
        return (
          <li key={name + detail}>
            <span className={`word ${tone}`}>
              <Shape />
              {word}
            </span>
            <strong>{NAMES[name]}</strong>
            {detail}
          </li>
        );
      })}
    </ol>
  );
}
