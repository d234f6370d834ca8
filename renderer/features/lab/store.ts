import { create } from 'zustand';
import { remembered } from '../../store/remembered.ts';
import { useSession } from '../../store/session.ts';
import type { Progress } from './path.ts';

interface Place {
  page: 'guide' | 'scenarios';
  progress: Progress;
}

const START: Place = { page: 'guide', progress: { trial: null, actionAt: null } };
const memory = remembered<Record<string, Place>>('lab');
const usePlaces = create(() => memory.read() ?? {});
usePlaces.subscribe(memory.write);

/** Where the reader is in the lab. It outlasts a look at another tab, and a reload. */
export function useLab() {
  const { sessionId } = useSession();
  const place = usePlaces((places) => places[sessionId] ?? START);
  return {
    ...place,
    remember: (change: Partial<Place>) => usePlaces.setState({ [sessionId]: { ...place, ...change } }),
  };
}
