import { statSync } from 'node:fs';
import { messageOf, UserError } from '../../../../shared/user-error.ts';
import type { Target } from '../target.ts';
import { namesInPasswordFile } from './addresses.ts';
import { IS_WINDOWS, readLines } from './user-files.ts';

const FIELD = String.raw`((?:\\.|[^:\\])*)`;
const ENTRY = new RegExp(String.raw`^(?!#)${FIELD}:${FIELD}:${FIELD}:${FIELD}:((?:\\.?|[^:\\])*)`);
const OPEN_TO_OTHERS = 0o077;

const unescaped = (field: string) => field.replace(/\\(.)/g, '$1');

/** The password on the first line that matches. */
export function passwordInFile(
  path: string,
  { host, port, database, user }: Pick<Target, 'host' | 'port' | 'database' | 'user'>,
): string | undefined {
  const wanted = [namesInPasswordFile(host), [String(port)], [database], [user]];
  for (const line of privateLines(path)) {
    const fields = ENTRY.exec(line)?.slice(1);
    const password = fields?.pop();
    if (fields?.every((field, index) => field === '*' || wanted[index]?.includes(unescaped(field)))) {
      return password ? unescaped(password) : undefined;
    }
  }
  return undefined;
}

function privateLines(path: string): string[] {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    if (!IS_WINDOWS && stats.isFile() && stats.mode & OPEN_TO_OTHERS) {
      throw new Error(`The password file ${path} is ignored, because others have access to it; run chmod 600 on it.`);
    }
    return readLines(path, 'password file');
  } catch (error) {
    throw new UserError(messageOf(error), { code: 'password' });
  }
}
