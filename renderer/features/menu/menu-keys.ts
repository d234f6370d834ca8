/** The desktop menu's own items, by the key that goes with Ctrl or ⌘. */
export const MENU_KEYS = {
  N: 'New session',
  O: 'Open a recording',
  S: 'Record',
  E: 'Save a report',
  W: 'Close the session',
  '/': 'Show the shortcuts',
};
