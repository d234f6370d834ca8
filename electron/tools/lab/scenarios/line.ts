import { isDeepStrictEqual } from 'node:util';
import type { ScenarioLine, ScenarioSummary } from '../../../../shared/contract/scenarios.ts';
import { messageOf } from '../../../../shared/user-error.ts';
import type { JobIds, Stage } from './stage.ts';

/** What a line saw, in fields to compare and in a sentence. */
export interface Sighting {
  seen: object;
  happened: string;
  sql?: string[];
}

export interface Line extends Omit<ScenarioLine, 'result'> {
  /** The fields of the sighting that `expect` speaks of. */
  wanted: object;
  /** The ledger follows a moment behind, so it is looked at until it agrees. */
  eventually?: boolean;
  run(stage: Stage): Sighting | Promise<Sighting>;
}

export interface Scenario extends ScenarioSummary {
  lesson: string;
  script(jobs: JobIds): Line[];
}

export type LineResult = NonNullable<ScenarioLine['result']>;

export async function runLine(line: Line, stage: Stage): Promise<LineResult> {
  const agrees = ({ seen }: Sighting) =>
    Object.entries(line.wanted).every(([field, value]) => isDeepStrictEqual(Reflect.get(seen, field), value));
  // Any later step would open a new transaction, and seem to succeed.
  const expired = stage.session.stepper.records.find(
    ({ step, number }) => step === 'timeout' && number > stage.before.record,
  );
  if (expired) {
    const happened = `${expired.actor}'s transaction timed out and was rolled back. Start the scenario again.`;
    return { happened, agrees: false, sql: [] };
  }
  try {
    const sighting = await (line.eventually ? stage.watch(() => line.run(stage), agrees) : line.run(stage));
    return { happened: sighting.happened, agrees: agrees(sighting), sql: sighting.sql ?? [] };
  } catch (error) {
    return { happened: messageOf(error), agrees: false, sql: [] };
  }
}

/** Runs lines up to the first that disagrees, and describes it. */
export async function firstDisagreement(lines: Line[], stage: Stage): Promise<string | null> {
  for (const line of lines) {
    const { agrees, happened } = await runLine(line, stage);
    if (!agrees) return `${line.text}. Expected: ${line.expect} Happened: ${happened}`;
  }
  return null;
}
