import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Zone } from '../../ui/format.ts';

export interface Preferences {
  theme: 'system' | 'light' | 'dark';
  zone: Zone;
  panelHeight: number;
  /** Where the columns meet, in percent of the ledger's width. */
  columnEdges: readonly [number, number];
}

export const INITIAL_COLUMN_EDGES = [35, 71] as const;
export const initialPanelHeight = () => Math.max(288, Math.round(innerHeight * 0.36));

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({
      theme: 'system',
      zone: 'local',
      panelHeight: initialPanelHeight(),
      columnEdges: INITIAL_COLUMN_EDGES,
    }),
    {
      name: 'doorbell.preferences',
      version: 1,
    },
  ),
);
