// What an index predicate, a check or a worker's statement says of one column. The text is read, and never run.
import { foldName } from '../postgres/names.ts';
import type { StatusValue } from './words.ts';

const CAST = String.raw`::\s*(?:character varying|double precision|timestamp(?:\(\d\))? with(?:out)? time zone|(?:"(?:[^"]|"")+"|[\w.])+)`;
const TOKEN = new RegExp(
  String.raw`--.*|/\*[^]*?\*/|${CAST}|('(?:[^']|'')*'|"(?:[^"]|"")+"|\$\d+|-?\d+|[\p{L}_][\p{L}\d_$]*|[<>=!]+|,)`,
  'giu',
);

/** Literals as written, names as the server reads them, operators and commas. Casts and brackets are left out. */
export function tokensOf(sql: string | null): string[] {
  const tokens = [...(sql ?? '').matchAll(TOKEN)].flatMap(([, token]) => token ?? []);
  return tokens
    .map((token) => (token.startsWith("'") ? token : foldName(token)))
    .filter((t) => !/^(any|array)$/.test(t));
}

/** The text of a constant, such as a column's default. */
function constantOf(token: string | undefined): string | undefined {
  if (token?.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
  return token && /^(-?\d+|true|false)$/.test(token) ? token : undefined;
}

export function defaultOf(column: { default: string | null }): string | undefined {
  const [token, more] = tokensOf(column.default);
  return more === undefined ? constantOf(token) : undefined;
}

/** The values that the column is tested for or set to, in order. */
export function valuesIn(tokens: string[], column: string): StatusValue[] {
  return tokens.flatMap((token, at): StatusValue[] => {
    if (token !== column) return [];
    if (tokens[at + 1] === 'is' && tokens[at + 2] === 'null') return [null];
    if (tokens[at + 1] !== '=' && tokens[at + 1] !== 'in') return [];
    const values = [];
    for (let next = at + 2; constantOf(tokens[next]) !== undefined; next += 2) {
      const value = constantOf(tokens[next]) as string;
      values.push(...(/^\{(.+)\}$/.exec(value)?.[1]?.split(',') ?? [value]));
      if (tokens[next + 1] !== ',') break;
    }
    return values;
  });
}

/** Whether the column has to be before something, as a due time has to be before now. */
export function mustBePast(tokens: string[], column: string): boolean {
  return tokens.some(
    (token, at) => token === column && (/^<=?$/.test(tokens[at + 1] ?? '') || /^>=?$/.test(tokens[at - 1] ?? '')),
  );
}

export function mustBeTrue(tokens: string[], column: string): boolean {
  return tokens.some(
    (token, at) =>
      token === column &&
      tokens[at - 1] !== 'not' &&
      /^($|and |order |limit |for |(=|is) true)/.test(tokens.slice(at + 1, at + 3).join(' ')),
  );
}

/** The whole number that a column has to be below or above, as in `attempts < 5`. One beside an OR does not count. */
export function requiredBound(tokens: string[], column: string, side: '<' | '>'): number | undefined {
  for (const [at, token] of tokens.entries()) {
    const [operator = '', bound = '', next] = tokens.slice(at + 1, at + 4);
    if (token !== column || !/^\d+$/.test(bound) || next === 'or' || tokens[at - 1] === 'or') continue;
    if (operator === side) return Number(bound);
    if (operator === `${side}=`) return Number(bound) + (side === '<' ? 1 : -1);
  }
  return undefined;
}

export interface Claim {
  /** From its first WHERE on. */
  conditions: string[];
  assignments: string[];
  deletes: boolean;
}

/** A statement that locks a few rows of the table. It may still be a clean-up, which only its conditions show. */
export function claimIn(statement: string, table: string): Claim | null {
  const tokens = tokensOf(statement);
  const locks = tokens.some((token, at) => token === 'update' && /^(for|key)$/.test(tokens[at - 1] ?? ''));
  if (!locks || !tokens.includes(table) || !tokens.includes('where') || !tokens.includes('limit')) return null;
  const set = tokens.indexOf('set');
  const after = tokens.findIndex((token, at) => at > set && /^(where|from)$/.test(token));
  const assignments = set < 0 ? [] : tokens.splice(set, (after < 0 ? tokens.length : after) - set);
  const returning = tokens.lastIndexOf('returning');
  return {
    conditions: tokens.slice(tokens.indexOf('where'), returning < 0 ? undefined : returning),
    assignments,
    deletes: tokens.includes('delete'),
  };
}
