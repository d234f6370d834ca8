import { usePreferences } from '../preferences/store.ts';
import { useCollapsed } from '../timeline/store.ts';

const PANEL_SHARE = 0.53;
const ROOMY_PANEL = 440;
/** What the title bar, the status, an open timeline and a few rows of the ledger take. */
const ABOVE_WITH_TIMELINE = 520;

/** Grows the panel for a tab that needs the height. */
export function makeRoom() {
  const wanted = Math.min(ROOMY_PANEL, Math.round(innerHeight * PANEL_SHARE));
  const panelHeight = Math.max(usePreferences.getState().panelHeight, wanted);
  usePreferences.setState({ panelHeight });
  if (innerHeight - panelHeight < ABOVE_WITH_TIMELINE) useCollapsed.setState({ collapsed: true });
}
