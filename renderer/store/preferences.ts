import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Zone } from '../ui/format.ts';

export interface Preferences {
  theme: 'system' | 'light' | 'dark';
  zone: Zone;
  /** Absent until the reader has moved the panel's edge. */
  panelHeight?: number;
  /** For the panel's tabs that need more room. */
  tallPanelHeight?: number;
  /** Where the columns meet, in percent of the ledger's width. */
  columnEdges: readonly [number, number];
}

export const INITIAL_COLUMN_EDGES = [30, 72] as const;
/** The first leaves the columns half of a window that is 768 high. */
export const initialPanelHeights = () => ({
  panelHeight: Math.round(innerHeight * 0.315),
  tallPanelHeight: Math.min(440, Math.round(innerHeight * 0.53)),
});

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({
      theme: 'system',
      zone: 'local',
      columnEdges: INITIAL_COLUMN_EDGES,
    }),
    {
      name: 'doorbell.preferences',
      version: 1,
    },
  ),
);
