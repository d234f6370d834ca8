import type { LucideIcon } from 'lucide-react';

export function IconButton({ icon: Icon, label, onClick }: { icon: LucideIcon; label: string; onClick(): void }) {
  return (
    <button type="button" className="quiet" aria-label={label} title={label} onClick={onClick}>
      <Icon />
    </button>
  );
}
