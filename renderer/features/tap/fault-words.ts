import type { RunningTap, TapFault } from '../../../shared/contract/tap.ts';
import { count } from '../../../shared/wording.ts';

export const FAULT_WORDS: Record<TapFault, { label: string; does: string }> = {
  cut: { label: 'Cut', does: 'Closes the listener’s connection once. The worker may come straight back.' },
  refuse: { label: 'Refuse', does: 'Closes every listener, and any connection that sends LISTEN, until you restore.' },
  'black-hole': { label: 'Black-hole', does: 'Leaves the listener’s socket open and lets nothing through it.' },
  restore: { label: 'Restore', does: 'Ends every fault. What a black hole held back is delivered.' },
};

export function faultInForce({ refusing, counts: { blackHoled } }: RunningTap): string | null {
  if (refusing) return 'The tap is refusing listeners: every LISTEN is cut off until you restore.';
  if (blackHoled > 0) return `The tap is black-holing ${count(blackHoled, 'listener')} until you restore.`;
  return null;
}
