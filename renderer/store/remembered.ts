import { createJSONStorage } from 'zustand/middleware';

/** For zustand's `persist`: what outlasts a reload, and goes with the browser's tab. */
export const untilTabCloses = <Kept>(name: string) => ({
  name: `doorbell.${name}`,
  storage: createJSONStorage<Kept>(() => sessionStorage),
});
