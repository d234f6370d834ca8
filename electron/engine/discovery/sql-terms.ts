// The words of a default, a check or a statement. The text is read, and never run.
import { foldName } from '../postgres/names.ts';
import type { StatusValue } from './words.ts';

const CAST = String.raw`::\s*(?:character varying|double precision|timestamp(?:\(\d\))? with(?:out)? time zone|(?:"(?:[^"]|"")+"|[\w.])+)`;
const TOKEN = new RegExp(
  String.raw`--.*|/\*[^]*?\*/|${CAST}|('(?:[^']|'')*'|"(?:[^"]|"")+"|\$\d+|-?\d+|[\p{L}_][\p{L}\d_$]*|[<>=!~]+|[-+,.;()])`,
  'giu',
);

/** Literals as written, names as the server reads them, operators and punctuation. Casts and comments are left out. */
export function allTokensOf(sql: string | null): string[] {
  const tokens = [...(sql ?? '').matchAll(TOKEN)].flatMap(([, token]) => token ?? []);
  return tokens.map((token) => (token.startsWith("'") ? token : foldName(token)));
}

/** Only the literals, names, comparisons and commas. */
export function tokensOf(sql: string | null): string[] {
  return allTokensOf(sql).filter((token) => !/^(any|array|[-+.;()])$/.test(token));
}

/** The text of a constant, such as a column's default. */
export function constantOf(token: string | undefined): string | undefined {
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
