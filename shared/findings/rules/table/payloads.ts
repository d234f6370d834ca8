import { fires, type Ring, type Trigger } from '../../../evidence/table-survey.ts';
import { mentions } from '../../../profiles/columns.ts';
import type { Profile } from '../../../profiles/profile.ts';
import { quoteName, quoteTable } from '../../../quote.ts';
import type { Situation } from '../../situation.ts';
import { triggerLabel } from './common.ts';
import { createRing } from './remedies.ts';

interface Carrier {
  trigger: Trigger;
  ring: Ring;
}

/** The firing triggers that put the row or the job's value in a payload; a partition's copy counts as its parent's. */
export function carriers(triggers: readonly Trigger[], { fields }: Profile): Carrier[] {
  const found = new Map<string, Carrier>();
  for (const trigger of triggers.filter(fires)) {
    const ring = trigger.rings.find(({ carries }) =>
      carries.some((column) => column === '*' || mentions(fields.value, column)),
    );
    if (ring && !found.has(trigger.name)) found.set(trigger.name, { trigger, ring });
  }
  return [...found.values()];
}

export function carrierLine({ trigger, ring: { carries } }: Carrier): string {
  return `The trigger ${triggerLabel(trigger)} builds its payload from ${carries.includes('*') ? 'the whole row' : carries.join(', ')}.`;
}

export function replaceCarriers(found: readonly Carrier[], situation: Situation, profile: Profile): string {
  const triggers = found.map(({ trigger }) => trigger);
  if (situation.channels.length === 0) return 'Send an id or an empty payload, and have the workers read the row.';
  return [
    '-- First have the workers read the row, not the payload. If the trigger does more than notify, edit its function instead.',
    'BEGIN;',
    ...triggers.map(
      ({ name, schema, table }) => `DROP TRIGGER ${quoteName(name)} ON ${quoteTable({ schema, name: table })};`,
    ),
    ...(triggers.some(({ onInsert }) => onInsert) ? [createRing(situation, profile, 'INSERT')] : []),
    ...(triggers.some(({ onUpdate }) => onUpdate) ? [createRing(situation, profile, 'UPDATE')] : []),
    'COMMIT;',
  ].join('\n');
}
