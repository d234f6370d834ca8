import { cautionsOf, type Profile, tableLabel } from '../../../../shared/profiles/profile.ts';
import { tell } from '../terminal/stderr.ts';
import { type Paint, printable } from '../terminal/text.ts';

export const NO_CHANNEL = 'no known channel, so rows are found by reconciliation';

export function queueName(profile: Profile): string {
  const table = tableLabel(profile);
  return profile.name === table ? `table ${table}` : `table ${table} · profile ${profile.name}`;
}

/** Above an answer, since the queue may have been discovered. */
export function queueHeading(profile: Profile | null, paint: Paint): string[] {
  return profile ? [paint('dim', printable(queueName(profile))), ''] : [];
}

/** On stderr, so that they are seen beside JSON and CSV too. */
export function tellCautions(profile: Profile | null, others: string[] = []): void {
  if (!profile) return;
  const cautions = [...cautionsOf(profile), ...others];
  if (cautions.length > 0) tell(`Reading ${queueName(profile)}: ${cautions.join('; ')}.`);
}
