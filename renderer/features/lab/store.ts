import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { untilTabCloses } from '../../store/remembered.ts';
import { useSession } from '../../store/session.ts';
import type { Progress } from './path.ts';

interface Place {
  page: 'guide' | 'scenarios';
  progress: Progress;
}

const START: Place = { page: 'guide', progress: { trial: null, actionAt: null } };
const usePlaces = create(persist((): Record<string, Place> => ({}), untilTabCloses('lab')));

/** Where the reader is in the lab. It outlasts a look at another tab, and a reload. */
export function useLab() {
  const { sessionId } = useSession();
  const place = usePlaces((places) => places[sessionId] ?? START);
  return {
    ...place,
    remember: (change: Partial<Place>) => usePlaces.setState({ [sessionId]: { ...place, ...change } }),
  };
}
