import { UserError } from '../../../../shared/user-error.ts';
import { isCommand, readCommand } from './command.ts';
import { readKeywords, writeKeywords } from './keywords.ts';
import { type ParsedString, refuseMisplacedPassword } from './parameters.ts';
import { readUrl, URL_START } from './url.ts';

const MAX_CHARACTERS = 16_384;
const URL_VARIABLE = /^(?:export\s+|set\s+|\$env:)?(?:[\w.]*[_.])?(?:url|uri|dsn)(?:_\w+)?\s*(?:=|:\s)\s*/i;
const QUOTED = /^(?:"([^"]*)"|'(.*)'|`([^`]*)`|“(.*)”|‘(.*)’)[;,]?(?:\s+#.*)?$/s;

/** Any form of connection string, as users paste it. */
export function readConnection(pasted: string): ParsedString {
  if (pasted.length > MAX_CHARACTERS) {
    throw new UserError(`The connection string is longer than ${MAX_CHARACTERS} characters; check what was pasted.`);
  }
  const text = unwrap(pasted.trim().replace(/^\$\s+/, ''));
  const reading = isCommand(text) ? readPsql(text) : readString(text);
  refuseMisplacedPassword(reading.parameters);
  return reading;
}

function unwrap(text: string): string {
  const outer = unquote(text) ?? text;
  if (!URL_VARIABLE.test(outer)) return outer;
  const value = outer.replace(URL_VARIABLE, '');
  return unquote(value) ?? value.replace(/\s#[^@\n]*$/, '').trim();
}

function unquote(text: string): string | undefined {
  return QUOTED.exec(text)?.slice(1).join('').trim();
}

function readString(text: string): ParsedString {
  if (/^\$\w+$|\$\{\w+[}:]/.test(text)) {
    throw new UserError('The connection string has a variable that was never filled in; put its value there.');
  }
  if (URL_START.test(text)) return readUrl(text);
  if (/^[\w+:.-]+:\/\//.test(text)) {
    throw new UserError('The URL is not a PostgreSQL one; write it as postgres://user@host:5432/database.');
  }
  if (/^["'`“‘]/.test(text)) {
    throw new UserError('The quote that opens the connection string does not close at its end; take the quotes out.');
  }
  if (/^[^=]*:/.test(text)) {
    throw new UserError(
      'The connection string is neither a URL, key=value pairs nor a database name; write it as postgres://user@host:5432/database.',
    );
  }
  if (text.includes('=')) return readKeywords(text);
  return { parameters: text ? { dbname: text } : {}, withoutPassword: text };
}

/** As in psql, the string wins over the flags, and the flags over the variables. */
function readPsql(command: string): ParsedString {
  const { variables, flags, database } = readCommand(command);
  const inner = readString(database.trim());
  const parameters = { ...variables, ...flags, ...inner.parameters };
  // A service ranks between flags and variables, which one string cannot express.
  if (parameters.service && Object.keys(variables).some((name) => !/^(service|servicefile|password)$/.test(name))) {
    throw new UserError('The pasted command mixes a service with PG* variables; give them as key=value pairs.');
  }
  const { password: _, ...rest } = parameters;
  const addsNothing = Object.keys(rest).every((name) => name in inner.parameters);
  return { parameters, withoutPassword: addsNothing ? inner.withoutPassword : writeKeywords(rest) };
}
