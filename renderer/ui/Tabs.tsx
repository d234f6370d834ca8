import type { KeyboardEvent, ReactNode } from 'react';

type Props = { label: string; tabs: { id: string; content: ReactNode }[]; active: string; onChange(id: string): void };

export function Tabs({ label, tabs, active, onChange }: Props) {
  function move(event: KeyboardEvent<HTMLElement>) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (tabs.findIndex((tab) => tab.id === active) + step + tabs.length) % tabs.length;
    const next = event.currentTarget.querySelectorAll('button')[index];
    next?.focus();
    next?.click();
  }
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map(({ id, content }) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === active}
          tabIndex={id === active ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {content}
        </button>
      ))}
    </div>
  );
}
