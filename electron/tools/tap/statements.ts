import { foldName } from '../../engine/discovery/triggers.ts';
import { NAME, reduceStatement, withoutLiterals } from '../../engine/probes/statement-kind.ts';

/** All that the tap keeps of a statement. An `unlisten` without a name is for every channel. */
export type Statement =
  | { kind: 'other' }
  | { kind: 'look'; claims: boolean; byCall?: true }
  /** It may claim in a way that its text does not show. */
  | { kind: 'unclear' }
  | { kind: 'listen' | 'savepoint' | 'rollback-to' | 'execute'; name: string }
  | { kind: 'unlisten'; name?: string }
  | { kind: 'prepare'; name: string; statement: Statement };

export const OTHER: Statement = { kind: 'other' };
const READ: Statement = { kind: 'look', claims: false };

const named = (verb: string) => new RegExp(String.raw`^${verb}(?:\s+|(?="))(${NAME})`, 'iu');
const NAMED = [
  ['listen', named('listen')],
  ['unlisten', named('unlisten')],
  ['savepoint', named('savepoint')],
  ['rollback-to', named(String.raw`rollback(?:\s+(?:work|transaction))?\s+to(?:\s+savepoint)?`)],
  ['execute', named('execute')],
] as const;
const PREPARE = new RegExp(String.raw`^prepare\s+(${NAME})[^]*?\bas\b\s*([^]*)`, 'iu');
const STATEMENT = /(?:"[^"]*"|[^;"]+)+/g;
export const LOCKS = /\bfor\s+(?:no\s+key\s+)?update\b|\bpg_try_advisory/i;
/** As when a worker finishes or reloads a job that it holds. */
const BY_KEY = /\bwhere\s+\(?(?:\S+\.)?"?\w*id"?\s*(?:=\s*(?:any\s*\(\s*)?|in\s*\(\s*)(?:\$\d|\d|'')/i;

/** Its one row is a number, however many jobs it touched. */
const COUNTS_ONLY = /^with\b.*\)\s*select\s+count\s*\(/is;

const CALLED = new RegExp(String.raw`(${NAME})\s*\(`, 'gu');

export function calledBy(code: string): string[] {
  return [...code.matchAll(CALLED)].map(([, name = '']) => foldName(name));
}

/** Other ways to the queue than its table's name. */
export interface SideDoors {
  partitions: readonly string[];
  /** A call of one of these counts as a look, and in a close reading as a claim. */
  claimFunctions: ReadonlySet<string>;
}

export const NO_SIDE_DOORS: SideDoors = { partitions: [], claimFunctions: new Set() };

function anyOf(names: readonly string[]): string {
  const patterns = names.map((name) => name.replaceAll('"', '""').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return `(?:${patterns.join('|') || '(?!)'})`;
}

/** Reduces SQL to what it means for one queue. */
export class StatementReader {
  readonly #mayMatter: RegExp;
  readonly #selects: RegExp;
  readonly #changes: RegExp;
  readonly #claimFunctions: ReadonlySet<string>;
  readonly #closely: boolean;

  /** `closely`, it reads every statement, and not only those that name a way to the queue. */
  constructor(table: string | null, { partitions, claimFunctions }: SideDoors = NO_SIDE_DOORS, closely = false) {
    this.#claimFunctions = claimFunctions;
    this.#closely = closely;
    const name = anyOf(table === null ? [] : [table, ...partitions]);
    const relation = String.raw`\s*(?:only\s+)?(?:(?:${NAME})\s*\.\s*)?(?:"${name}"|${name}(?![\p{L}\d_$.]))`;
    this.#mayMatter = new RegExp(
      `listen|discard|savepoint|rollback|prepare|execute|${name}|${anyOf([...claimFunctions])}`,
      'i',
    );
    this.#selects = new RegExp(String.raw`\b(?:from(?<!delete\s+from)|join)\b${relation}`, 'iu');
    this.#changes = new RegExp(String.raw`\b(?:update|delete\s+from|merge\s+into)\b${relation}`, 'iu');
  }

  /** One for each statement, or none if none of them matters. */
  read(sql: string): Statement[] {
    if (!this.#closely && !this.#mayMatter.test(sql)) return [];
    const statements = withoutLiterals(sql).match(STATEMENT) ?? [];
    return statements.flatMap((code) => (code.trim() ? this.#reduce(code.trim()) : []));
  }

  #reduce(code: string): Statement {
    if (/^(?:unlisten\s*\*|discard\s+all\b)/i.test(code)) return { kind: 'unlisten' };
    for (const [kind, pattern] of NAMED) {
      const name = pattern.exec(code)?.[1];
      if (name) return { kind, name: foldName(name) };
    }
    const [, name, body = ''] = PREPARE.exec(code) ?? [];
    return name ? { kind: 'prepare', name: foldName(name), statement: this.#look(body) } : this.#look(code);
  }

  #look(code: string): Statement {
    const direct = this.#directLook(code);
    const calls = () => calledBy(code).some((name) => this.#claimFunctions.has(name));
    if (!this.#closely) {
      if (direct !== OTHER && COUNTS_ONLY.test(code)) return READ;
      // Its answer may be a row that says "no job", so it shows that the worker looked and no more.
      return direct === OTHER && /^[\s(]*(?:select|with)\b/i.test(code) && calls() ? READ : direct;
    }
    if (!/^[\s(]*(?:select|with|update|delete|merge|call|do)\b/i.test(code)) return direct;
    if (calls()) return { kind: 'look', claims: true, byCall: true };
    return direct !== OTHER || reduceStatement(code, null).kind === 'heartbeat' ? direct : { kind: 'unclear' };
  }

  #directLook(code: string): Statement {
    if (!/^[\s(]*(?:select|with|update|delete|merge)\b/i.test(code)) return OTHER;
    const selects = this.#selects.test(code);
    const changes = this.#changes.test(code);
    if (selects && /\bskip\s+locked\b/i.test(code)) return { kind: 'look', claims: true };
    if (!(selects || (changes && /\breturning\b/i.test(code))) || BY_KEY.test(code)) return OTHER;
    return { kind: 'look', claims: changes || LOCKS.test(code) };
  }
}
