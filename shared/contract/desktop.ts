import type { Bridge } from './requests.ts';

/** The items of the desktop menu that the page carries out. */
export const MENU_ACTIONS = ['new-session', 'record', 'report', 'close-session', 'shortcuts'] as const;
export type MenuAction = (typeof MENU_ACTIONS)[number];

export type PageCommand =
  | { type: 'menu'; action: MenuAction }
  | { type: 'show'; sessionId: string; finding?: string }
  /** `savedAs` is null if the user cancelled, or the write failed. */
  | { type: 'download-ended'; url: string; savedAs: string | null };

/** What the preload exposes as `window.doorbell`. */
export interface DesktopBridge extends Bridge {
  onCommand(listener: (command: PageCommand) => void): () => void;
  /** The other actions are greyed out. */
  enableMenu(actions: MenuAction[]): Promise<unknown>;
}
