import { History, TriangleAlert } from 'lucide-react';
import type { Flag } from '../../shared/contract/frame.ts';

export function FlagView({ flag }: { flag: Flag | null }) {
  return (
    flag && (
      <span className={flag.open ? 'flag warning' : 'flag muted'} title={`${flag.code} (${flag.basis})`}>
        {flag.open ? <TriangleAlert /> : <History />}
        <span className="clip">{flag.label}</span>
      </span>
    )
  );
}
