import { Keyboard } from 'lucide-react';
import { desktop } from '../../transport/client.ts';
import { MENU_KEYS } from '../menu/menu-keys.ts';
import { ACTION_KEYS } from '../stepper/ActionBar.tsx';
import { HelpGroup, HelpSheet } from './HelpSheet.tsx';

type Keys = [keys: string[], effect: string][];

const COMMAND = navigator.platform.startsWith('Mac') ? '⌘' : 'Ctrl+';
const MENU: Keys = Object.entries(MENU_KEYS).map(([key, effect]) => [[COMMAND + key], effect]);

const GROUPS: Record<string, Keys> = {
  'The columns': [
    [['1', '2', '3'], 'Go to hints, rows or actions'],
    [['←', '→'], 'Go to the next column, tab or page'],
    [['↑', '↓'], 'Select the entry above or below'],
    [['PgUp', 'PgDn'], 'Move a page'],
    [['Home', 'End'], 'Select the oldest or the newest'],
    [['Enter'], 'Open the entry in Details'],
    [['Esc'], 'Leave the panel, or clear the filter or selection'],
    [['f'], 'Follow the newest in every column'],
    [['/'], 'Filter'],
    [['Space'], 'Pause or resume the view'],
  ],
  'Once writes are armed': ACTION_KEYS,
  'The session': [
    [['w'], 'Why? Open the banner’s finding'],
    [['p'], 'Go to the panel’s tabs'],
    [['i'], 'Inspect now'],
    [['t'], 'Show or hide the timeline'],
    [['[', ']'], 'In a recording: the previous or next finding'],
    [['j'], 'Browse the table’s jobs'],
    [['/', 'u', 'w'], 'In Browse: search, read again, ask why'],
    [['g'], 'Show what the words mean'],
    [['?'], 'Show this list'],
  ],
  ...(desktop && { 'The menu': MENU }),
};

export function KeyList() {
  return (
    <HelpSheet icon={Keyboard} title="Keyboard shortcuts" shortcut="?">
      {Object.entries(GROUPS).map(([title, entries]) => (
        <HelpGroup
          key={title}
          title={title}
          entries={entries.map(([keys, effect]) => [keys.map((key) => <kbd key={key}>{key}</kbd>), effect])}
        />
      ))}
    </HelpSheet>
  );
}
