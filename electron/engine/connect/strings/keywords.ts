import { UserError } from '../../../../shared/user-error.ts';
import { isParameter, type Pair, type Parameters, type ParsedString, parametersOf } from './parameters.ts';

const FREE_TEXT = ['password', 'sslpassword', 'options'];

/** libpq's `host=db user='a b'`. */
export function readKeywords(text: string): ParsedString {
  const pattern = /\s*([^\s=]+)\s*=(\s*)(?:'((?:\\.|[^'\\])*)'|(?!')((?:\\.?|[^ \t-\r\\])*))/sy;
  const pairs: Pair[] = [];
  const kept: string[] = [];
  while (pattern.lastIndex < text.length) {
    const rest = text.slice(pattern.lastIndex);
    const match = pattern.exec(text);
    if (!match) throw unreadable(rest);
    const [whole, written = '', gap, quoted, plain = ''] = match;
    const name = written.toLowerCase();
    if (gap && isParameter(/^(\w+)=/.exec(plain)?.[1] ?? '')) {
      throw new UserError("A parameter has no value, so it would swallow the next one; take it out or give it ''.");
    }
    if (!FREE_TEXT.includes(name) && /[;&,?]\w+=|;$/.test(plain)) {
      throw new UserError('The parameters are not separated by spaces; write them as host=db port=5432 dbname=app.');
    }
    pairs.push([name, (quoted ?? plain).replace(/\\(.?)/gs, '$1')]);
    if (name !== 'password') kept.push(whole.trimStart());
  }
  return { parameters: parametersOf(pairs), withoutPassword: kept.join(' ') };
}

function unreadable(rest: string): UserError {
  return new UserError(
    /^\s*[^\s=]+\s*=\s*'/.test(rest)
      ? "A quote in the connection string is never closed; close it, and write a quote inside a value as \\'."
      : 'A word in the connection string has no "=" after it; put a value that has spaces in single quotes.',
  );
}

export function writeKeywords(parameters: Parameters): string {
  const quote = (value: string) => (/^[\w./:-]+$/.test(value) ? value : `'${value.replace(/['\\]/g, '\\$&')}'`);
  return Object.entries(parameters)
    .map(([name, value]) => `${name}=${quote(value)}`)
    .join(' ');
}
