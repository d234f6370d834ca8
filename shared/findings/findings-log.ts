import type { Change } from '../ledger/entries.ts';
import type { Check } from './check.ts';

/** Every occurrence of one code, as one entry. It stays on record after its cause has passed. */
export interface Finding extends Check {
  /** On Doorbell's clock. */
  firstAt: number;
  lastAt: number;
  occurrences: number;
  active: boolean;
}

const KEPT_JOBS = 10_000;

export class FindingsLog {
  /** Rises on every change. */
  revision = 0;
  readonly #byCode = new Map<string, Finding>();
  readonly #jobs = new Map<string, Set<string>>();
  #ranking: readonly string[] = [];

  /** Active ones first, then in the order of the rules, which is their importance. */
  get list(): Finding[] {
    const rank = ({ code }: Finding) => this.#ranking.indexOf(code);
    return [...this.#byCode.values()].sort((a, b) => Number(b.active) - Number(a.active) || rank(a) - rank(b));
  }

  get(code: string): Finding | undefined {
    return this.#byCode.get(code);
  }

  /** The codes of the findings that name this job. */
  about(id: string): string[] {
    return this.#ranking.filter((code) => this.#jobs.get(code)?.has(id));
  }

  /** `troubles` are the checks that hold now. A finding is announced when it begins, and when it takes in more jobs. */
  update(troubles: readonly Check[], ranking: readonly string[], at: number): Change[] {
    this.#ranking = ranking;
    for (const finding of this.#byCode.values()) {
      if (finding.active && !troubles.some(({ code }) => code === finding.code))
        this.#put({ ...finding, active: false });
    }
    return troubles.flatMap((check): Change[] => {
      const before = this.#byCode.get(check.code);
      const known = this.#jobs.get(check.code) ?? new Set();
      this.#jobs.set(check.code, known);
      const fresh = check.jobs.filter((id) => !known.has(id));
      for (const id of fresh) known.add(id);
      for (const id of known) {
        if (known.size <= Math.max(KEPT_JOBS, check.jobs.length)) break;
        known.delete(id);
      }
      const begins = !before?.active && (fresh.length > 0 || check.jobs.length === 0);
      // While its jobs drain one by one, the finding keeps the words that described them all.
      const words = begins || fresh.length > 0 || check.jobs.length === 0 || !before ? check : before;
      this.#put({
        ...words,
        jobs: fresh.length > 0 || !before ? [...known] : before.jobs,
        firstAt: before?.firstAt ?? at,
        lastAt: at,
        occurrences: (before?.occurrences ?? 0) + Number(begins),
        active: true,
      });
      return begins || fresh.length > 0 ? [{ type: 'finding', at, ...check }] : [];
    });
  }

  #put(finding: Finding): void {
    this.#byCode.set(finding.code, finding);
    this.revision++;
  }
}
