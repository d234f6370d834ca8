import type { BackendFact } from '../../../shared/evidence/backend.ts';
import { foldName } from '../discovery/triggers.ts';

type Reduced = Pick<BackendFact, 'kind' | 'channels' | 'claimStyle'>;

export const NAME = String.raw`"(?:[^"]|"")+"|[\p{L}_][\p{L}\d_$]*`;
const LITERAL_OR_COMMENT =
  /("(?:[^"]|"")*")|\b[eE]'(?:[^'\\]|\\[\s\S]|'')*(?:'|$)|'(?:[^']|'')*(?:'|$)|\$(\w*)\$[\s\S]*?(?:\$\2\$|$)|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g;
const SUBSCRIPTION = new RegExp(String.raw`(?:^|;)\s*(un)?listen(?:\s+|(?=["*]))(${NAME}|\*)`, 'giu');
const HEARTBEAT = /^\s*(?:select\s+(?:\d+|true|now\(\)|'')(?:\s+as\s+\w+)?\s*)?;?\s*$|\bpg_listening_channels\b/i;

/** Reduces another connection's statement to its kind and channels. Nothing else of it goes any further. */
export function reduceStatement(statement: string, table: string | null): Reduced {
  const plain = (kind: Reduced['kind']) => ({ kind, channels: [], claimStyle: null });
  if (statement === '') return plain('other');
  const code = withoutLiterals(statement);
  const subscriptions = [...code.matchAll(SUBSCRIPTION)];
  if (subscriptions.length > 0) {
    const listens = subscriptions.filter(([, un]) => !un);
    const channels = (listens.length > 0 ? listens : subscriptions).flatMap(([, , name = '*']) =>
      name === '*' ? [] : foldName(name),
    );
    return { ...plain(listens.length > 0 ? 'listen' : 'unlisten'), channels };
  }
  if (/^\s*discard\s+all\b/i.test(code)) return plain('unlisten');
  if (HEARTBEAT.test(code)) return plain('heartbeat');
  const words = code.toLowerCase().split(/[^\p{L}\d_$]+/u);
  const namesTable = table !== null && (words.includes(table.toLowerCase()) || code.includes(`"${table}"`));
  if (namesTable && /\bskip\s+locked\b/i.test(code)) return { ...plain('claim'), claimStyle: styleOf(words) };
  return plain(namesTable && /\binsert\s+into\b/i.test(code) ? 'insert' : 'other');
}

function styleOf(words: readonly string[]): Reduced['claimStyle'] {
  if (words.includes('delete')) return 'deletes';
  return words.includes('clock_timestamp') ? 'clock' : null;
}

/** Empties the literals and drops the comments. */
export function withoutLiterals(sql: string): string {
  return sql.replace(LITERAL_OR_COMMENT, (text, name) => name ?? (/^[-/]/.test(text) ? ' ' : "''"));
}
