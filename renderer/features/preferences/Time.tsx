import { create } from 'zustand';
import { formatAge, formatClock } from '../../ui/format.ts';
import { useReplayEnd } from '../session/store.ts';
import { usePreferences } from './store.ts';
import { useDatedClock } from './use-zoned-text.ts';

export function Time({ at }: { at: number }) {
  const zone = usePreferences((preferences) => preferences.zone);
  return <time>{formatClock(at, zone)}</time>;
}

/** For a time that may well be from another day. */
export function DatedTime({ at }: { at: number }) {
  return <time>{useDatedClock()(at)}</time>;
}

// One timer, so that all ages tick together.
const useNow = create(() => Date.now());
setInterval(() => useNow.setState(Date.now()), 1000);

export function Age({ since }: { since: number }) {
  const end = useReplayEnd();
  return useNow((now) => formatAge((end ?? now) - since));
}
