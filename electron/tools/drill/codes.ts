export const DRILL_CODES = [
  'wake',
  'startup-backlog',
  'startup-race',
  'reconnect',
  'relisten',
  'drain',
  'hint-during-drain',
  'phantom-hint',
  'duplicate-hint',
  'half-open',
  'claim-race',
] as const;
export type DrillCode = (typeof DRILL_CODES)[number];
