import { useEffect, useState } from 'react';
import type { Proposal } from '../../../shared/contract/discovery.ts';
import type { LibraryTable, PartialChoices } from '../../../shared/contract/queue-choice.ts';
import { request } from '../../transport/client.ts';

/** Typing a channel's name should not cost the database a preview for each letter. */
const SETTLE_MS = 120;

type Answer = { to: PartialChoices | null; proposal: Proposal | null; library?: LibraryTable; error: string | null };

function merged<Choices extends PartialChoices>(choices: Choices, changed: Partial<PartialChoices>): Choices {
  const states = new Map([...(choices.states ?? []), ...(changed.states ?? [])].map((each) => [each.value, each]));
  return { ...choices, ...changed, ...(states.size > 0 && { states: [...states.values()] }) };
}

/** The user's choices, and the last proposal that they gave. It is `current` only if it answers those on show. */
export function useProposal(sessionId: string, initial: PartialChoices) {
  const [asked, setAsked] = useState(initial);
  const [{ to, proposal, library, error }, setAnswer] = useState<Answer>({ to: null, proposal: null, error: null });
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(async () => {
      const reply = await request('queue.propose', { sessionId, choices: asked });
      if (!wanted) return;
      if (!reply.ok) setAnswer((before) => ({ ...before, error: reply.error }));
      else if ('library' in reply.value) setAnswer({ to: asked, proposal: null, library: reply.value, error: null });
      else setAnswer({ to: asked, proposal: reply.value, error: null });
    }, SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [sessionId, asked]);

  const current = to === asked;
  const choices = proposal && (current ? proposal.choices : merged(proposal.choices, asked));
  // Only what the user changed is asked for, so that the rest is guessed again in its light.
  const change = (changed: Partial<PartialChoices>) =>
    // One column's values say nothing about another's.
    setAsked('status' in changed ? { ...asked, ...changed, states: [] } : merged(asked, changed));
  return { proposal, library, choices, current, error, change };
}
