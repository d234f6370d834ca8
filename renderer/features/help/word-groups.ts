import { PHASES, ROW_STATES } from '../../../shared/vocabulary.ts';
import type { Term } from '../../ui/vocabulary.ts';

/** The vocabulary, by where the window shows it. */
export const WORD_GROUPS: Record<string, readonly Term[]> = {
  'A row’s verdict: did its hint come?': [
    'named',
    'covered',
    'no-hint',
    'in-gap',
    'silent-by-design',
    'before-listen',
    'unknown',
  ],
  'A hint’s outcome: what did it lead to?': [
    'new-rows',
    'already-observed',
    'nothing-found',
    'pending',
    'not-inspected',
    'control',
    'heartbeat',
    'report',
  ],
  'A row’s state': [...ROW_STATES, 'gated'],
  'The next action': ['claim', 'wait', 'release', 'inspect', 'none'],
  'Findings and checks': ['fail', 'warn', 'pass', 'earlier'],
  'A worker’s connection': ['connected', 'stuck-in-transaction', 'not-reading', 'hidden', 'disconnected'],
  'Doorbell’s listener': PHASES,
  'An inspection': ['complete', 'partial', 'denied', 'failed'],
  'A transaction': ['open', 'committed', 'rolled-back'],
};
