import { formatDatedClock, withTimesAs } from '../../ui/format.ts';
import { useReplayEnd } from '../session/store.ts';
import { usePreferences } from './store.ts';

/** Writes a time in the chosen zone, with its date unless that is today, or in a recording its last day. */
export function useDatedClock(): (at: number) => string {
  const zone = usePreferences((preferences) => preferences.zone);
  const end = useReplayEnd();
  return (at) => formatDatedClock(at, zone, end ?? Date.now());
}

/** The engine's sentences give times in UTC. This rewrites them like the window's own. */
export function useZonedText(): (sentence: string) => string {
  const clock = useDatedClock();
  return (sentence) => withTimesAs(sentence, clock);
}
