import { useState } from 'react';
import type { OwnSql } from '../../../shared/steps/state.ts';
import { useSession } from '../../store/session.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Notice } from '../../ui/Notice.tsx';
import { Dialog } from './Dialog.tsx';

const FIELDS = [
  ['enqueue', 'Enqueue, run by insert', 'INSERT INTO … RETURNING id'],
  ['claim', 'Claim, run by claim', 'UPDATE … WHERE id = (SELECT … FOR UPDATE SKIP LOCKED) RETURNING id'],
] as const;

export function OwnSqlForm({ current }: { current: OwnSql }) {
  const { sessionId } = useSession();
  const { send, error } = useRequest();
  const [own, setOwn] = useState(current);
  async function apply() {
    const [enqueue, claim] = FIELDS.map(([name]) => own[name]?.trim() || undefined);
    return (await send('stepper.ownSql', { sessionId, enqueue, claim })).ok;
  }
  return (
    <Dialog title="Step your own SQL" action="Use this SQL" onSubmit={apply}>
      <p className="muted">One statement each, returning the job’s key. Leave a field empty for Doorbell’s own.</p>
      {FIELDS.map(([name, label, placeholder]) => (
        <label key={name}>
          {label}
          <textarea
            className="mono"
            rows={5}
            spellCheck={false}
            placeholder={placeholder}
            value={own[name] ?? ''}
            onChange={(event) => setOwn({ ...own, [name]: event.target.value })}
          />
        </label>
      ))}
      {error && <Notice>{error}</Notice>}
    </Dialog>
  );
}
