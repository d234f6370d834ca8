import { useEffect, useState } from 'react';
import type { Proposal } from '../../../shared/contract/discovery.ts';
import type { PartialChoices } from '../../../shared/contract/queue-choice.ts';
import { request } from '../../transport/client.ts';

/** Typing a channel's name should not cost the database a preview for each letter. */
const SETTLE_MS = 120;

type Answer = { to: PartialChoices | null; proposal: Proposal | null; error: string | null };

/** The user's choices, and the last proposal that they gave. It is `current` only if it answers those on show. */
export function useProposal(sessionId: string, initial: PartialChoices) {
  const [asked, setAsked] = useState(initial);
  const [{ to, proposal, error }, setAnswer] = useState<Answer>({ to: null, proposal: null, error: null });
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(async () => {
      const reply = await request('queue.propose', { sessionId, choices: asked });
      if (!wanted) return;
      setAnswer((before) =>
        reply.ok ? { to: asked, proposal: reply.value, error: null } : { ...before, error: reply.error },
      );
    }, SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [sessionId, asked]);

  const current = to === asked;
  const choices = proposal && (current ? proposal.choices : { ...proposal.choices, ...asked });
  const change = (changed: Partial<PartialChoices>) => setAsked({ ...asked, ...choices, ...changed });
  return { proposal, choices, current, error, change };
}
