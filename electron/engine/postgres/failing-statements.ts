import { codeOf, SQLSTATE } from './errors.ts';

/** A person who mends the cause and asks again should get a fresh answer. */
const FREE_FAILURES = 2;
const FIRST_REST_MS = 2_000;
const LONGEST_REST_MS = 60_000;
/** Locks go away by themselves. */
const LOCKED_REST_MS = 2_000;
/** A statement that nobody has asked for in this long is not being repeated. */
const FORGOTTEN_MS = 10_000;

interface Failure {
  error: unknown;
  count: number;
  restsUntil: number;
  askedAt: number;
}

/** The server logs every failure with its statement. So one that keeps failing rests, and its last error stands. */
export class FailingStatements {
  readonly #failures = new Map<string, Failure>();

  /** Throws if one of the statements is resting. Returns whether one failed when it was last sent. */
  check(statements: readonly { text: string }[]): boolean {
    if (this.#failures.size === 0) return false;
    const now = performance.now();
    for (const [text, { askedAt }] of this.#failures) if (now - askedAt > FORGOTTEN_MS) this.#failures.delete(text);
    const known = statements.flatMap(({ text }) => this.#failures.get(text) ?? []);
    for (const failure of known) failure.askedAt = now;
    const resting = known.find(({ restsUntil }) => restsUntil > now);
    if (resting) throw resting.error;
    return known.length > 0;
  }

  failed(text: string, error: unknown): void {
    // Whoever cancelled it, or ran out of time, decides for itself what to ask next.
    if (codeOf(error) === SQLSTATE.queryCanceled) return;
    const count = (this.#failures.get(text)?.count ?? 0) + 1;
    const longestMs = codeOf(error) === SQLSTATE.lockNotAvailable ? LOCKED_REST_MS : LONGEST_REST_MS;
    const restMs = count > FREE_FAILURES ? Math.min(longestMs, FIRST_REST_MS * 2 ** (count - FREE_FAILURES - 1)) : 0;
    const askedAt = performance.now();
    this.#failures.set(text, { error, count, restsUntil: askedAt + restMs, askedAt });
  }

  succeeded(statements: readonly { text: string }[]): void {
    if (this.#failures.size > 0) for (const { text } of statements) this.#failures.delete(text);
  }

  clear(): void {
    this.#failures.clear();
  }
}
