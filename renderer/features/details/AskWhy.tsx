import { useState } from 'react';
import { useSession } from '../../store/session.ts';

export function AskWhy() {
  const session = useSession();
  const [id, setId] = useState('');
  return (
    <form
      className="ask-why line"
      onSubmit={(event) => {
        event.preventDefault();
        if (id.trim() !== '') void session.openWhy(id.trim());
      }}
    >
      <input
        aria-label="Explain a job by its id"
        placeholder="Why? Job id, then Enter"
        maxLength={1000}
        spellCheck={false}
        value={id}
        onChange={(event) => setId(event.target.value)}
      />
    </form>
  );
}
