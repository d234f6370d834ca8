import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Zone } from '../../ui/format.ts';

export interface Preferences {
  theme: 'system' | 'light' | 'dark';
  zone: Zone;
  panelHeight: number;
}

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({ theme: 'system', zone: 'local', panelHeight: Math.max(288, Math.round(innerHeight * 0.36)) }),
    {
      name: 'doorbell.preferences',
      version: 1,
    },
  ),
);
