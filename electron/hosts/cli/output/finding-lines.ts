import { toCheck } from '../../../../shared/diagnosis/describe.ts';
import type { Change } from '../../../../shared/findings/finding.ts';
import { type Profile, tableLabel } from '../../../../shared/profiles/profile.ts';
import type { Format } from './format.ts';
import { json, printable } from './printable.ts';

/** A finding that keeps growing is told again when it has doubled, or after this long. */
const GROWTH_MS = 60_000;

/** For an alert: one line as each finding opens, grows and ends, which can be understood alone. */
export class FindingLines implements Format {
  readonly #asJson: boolean;
  readonly #told = new Map<string, { at: number; jobCount: number; status: string }>();
  #table: string | null = null;

  constructor(asJson: boolean) {
    this.#asJson = asJson;
  }

  heading(_info: unknown, profile: Profile | null): string[] {
    this.#table = profile && tableLabel(profile);
    return [];
  }

  changes(changes: readonly Change[]): string[] {
    return changes.flatMap((change) => {
      if (change.type !== 'finding' && change.type !== 'finding-ended') return [];
      const { key, at, jobCount, status } = change;
      const event = change.type === 'finding' ? change.event : 'ended';
      const last = this.#told.get(key);
      if (event === 'grew' && last?.status === status && jobCount < 2 * last.jobCount && at - last.at < GROWTH_MS)
        return [];
      if (event === 'ended') this.#told.delete(key);
      else this.#told.set(key, { at, jobCount, status });
      const check = toCheck(change);
      const time = new Date(at).toISOString();
      if (this.#asJson)
        return json({ type: 'finding', at: time, event, key, table: this.#table, ...check, count: jobCount });
      return printable(
        [time, event.padEnd(6), status, this.#table ?? '-', check.queue ?? '-', check.code, check.summary].join('  '),
      );
    });
  }

  step(): string[] {
    return [];
  }

  dropped(lines: number, at: number): string {
    const time = new Date(at).toISOString();
    return this.#asJson
      ? json({ type: 'dropped', at: time, lines })
      : `${time}  dropped ${lines} lines that were read too slowly`;
  }

  summary(): null {
    return null;
  }
}
