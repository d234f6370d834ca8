import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';

export function Agreement({ agrees, children }: { agrees: boolean; children?: ReactNode }) {
  return (
    <span className={`word ${agrees ? 'good' : 'danger'}`}>
      {agrees ? <Check role="img" aria-label="As expected" /> : <X role="img" aria-label="Not as expected" />}
      {children}
    </span>
  );
}
