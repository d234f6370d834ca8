import { TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from './IconButton.tsx';

type Props = { tone?: 'warning' | 'danger'; children: ReactNode; onDismiss?(): void };

export function Notice({ tone = 'danger', children, onDismiss }: Props) {
  return (
    <div className={`notice ${tone}`} role={tone === 'danger' ? 'alert' : 'note'}>
      <TriangleAlert />
      <p>{children}</p>
      {onDismiss && <IconButton icon={X} label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}
