import type { Probed } from '../../../evidence/survey.ts';
import type { TableSurvey, Trigger, WriterSetting } from '../../../evidence/table-survey.ts';
import type { RowEntry } from '../../../ledger/entries.ts';
import type { Profile } from '../../../profiles/profile.ts';
import { backendLabel } from '../../../workers/worker.ts';
import type { WaitingJob } from '../../activity.ts';
import { type Outcome, type Rule, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { PATIENCE_MS } from '../wake/common.ts';

type Parts = { [Name in keyof TableSurvey]: TableSurvey[Name] extends Probed<infer Value> ? Value : never };

const SILENCE_COUNTS_MS = 60_000;

/** A check that is `unknown` unless these parts of the survey were read. */
export function given<Name extends keyof Parts>(
  names: readonly Name[],
  check: (parts: Pick<Parts, Name>, situation: Situation, profile: Profile) => Outcome,
): Rule['check'] {
  return (situation) => {
    const { profile } = situation.ledger;
    const table = situation.survey?.table;
    if (!profile) return unknown('No table is chosen.');
    if (!table) return unknown('The table has not been surveyed yet.');
    const parts: Record<string, unknown> = {};
    for (const name of names) {
      const part: Probed<unknown> = table[name];
      if ('failure' in part) return unknown(`This could not be checked: ${part.failure}.`);
      parts[name] = part.value;
    }
    return check(parts as Pick<Parts, Name>, situation, profile);
  };
}

export function partOf<Name extends keyof Parts>(survey: Situation['survey'], name: Name): Parts[Name] | null {
  const part: Probed<unknown> | undefined = survey?.table?.[name];
  return part && 'value' in part ? (part.value as Parts[Name]) : null;
}

/** The triggers that may notify the queue's channels. On a partitioned table it is the partitions' copies that fire. */
export function bells(triggers: readonly Trigger[], { channels }: Situation): Trigger[] {
  const isOurs = (channel: string | null) => channel === null || channels.length === 0 || channels.includes(channel);
  return triggers.filter(
    ({ rings, onParent, perRow }) => !(onParent && perRow) && rings.some(({ channel }) => isOurs(channel)),
  );
}

export function triggerLabel({ name, schema, table }: Trigger): string {
  return `"${name}" on ${schema}.${table}`;
}

/** New rows for which Doorbell heard no hint, and which came lately or still wait. */
export function silentRows({ activity, now, toServer }: Situation): RowEntry[] {
  return activity.recent.filter(
    ({ verdict, story, fact, foundAt }) =>
      verdict?.wake === 'no-hint' &&
      story.change === 'insert' &&
      (fact.state === 'ready' || now - toServer(foundAt) < SILENCE_COUNTS_MS),
  );
}

/** Jobs that Doorbell itself has watched waiting, with no worker seen to be busy. */
export function stuckJobs({ activity }: Situation): WaitingJob[] {
  return activity.mayBeBusy ? [] : activity.waiting.filter(({ to, confirmedAt }) => confirmedAt - to >= PATIENCE_MS);
}

export function sessionLabel({ workers }: Situation, pid: number | null): string {
  if (pid === null) return 'A prepared transaction';
  const backend = workers.present.find(({ latest }) => latest.pid === pid)?.latest;
  if (!backend) return `Backend ${pid}`;
  return `Backend ${backend.name ? `${pid}, ${backendLabel(backend)},` : backendLabel(backend)}`;
}

export function settingLine({ name, value, role, database }: WriterSetting): string {
  const who = role === null ? 'every role' : `role "${role}"`;
  return `${name} = ${value} is the default for ${who}${database === null ? '' : ' in this database'}.`;
}
