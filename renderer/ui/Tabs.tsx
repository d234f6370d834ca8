import type { KeyboardEvent, ReactNode } from 'react';

type Props<Id> = {
  label: string;
  tabs: { id: Id; content: ReactNode; title?: string }[];
  active: Id | null;
  onChange(id: Id): void;
};

export function Tabs<Id extends string>({ label, tabs, active, onChange }: Props<Id>) {
  const tabStop = Math.max(
    0,
    tabs.findIndex((tab) => tab.id === active),
  );
  function move(event: KeyboardEvent<HTMLElement>) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (tabStop + step + tabs.length) % tabs.length;
    const next = event.currentTarget.querySelectorAll('button')[index];
    next?.focus();
    next?.click();
  }
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map(({ id, content, title }, index) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === active}
          tabIndex={index === tabStop ? 0 : -1}
          title={title}
          onClick={() => onChange(id)}
        >
          {content}
        </button>
      ))}
    </div>
  );
}
