import { ChevronDown, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import type { LedgerFact } from '../../../shared/contract/frame.ts';
import { Snippet } from '../../ui/Copy.tsx';
import { Basis, Word } from '../../ui/Word.tsx';

function Fact({ name, value, basis, explanation, sql }: LedgerFact) {
  const [open, setOpen] = useState(false);
  return (
    <li className="fact" aria-label={name}>
      <span className="fact-name muted">{name}</span>
      <Word word={value} />
      <Basis basis={basis} />
      <p>{explanation}</p>
      {sql && (
        <button type="button" className="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          SQL
        </button>
      )}
      {sql && open && <Snippet what="the SQL" text={sql} />}
    </li>
  );
}

export function Facts({ facts }: { facts: LedgerFact[] }) {
  return (
    <ul className="facts" aria-label="Ledger facts">
      {facts.map((fact) => (
        <Fact key={fact.name} {...fact} />
      ))}
    </ul>
  );
}
