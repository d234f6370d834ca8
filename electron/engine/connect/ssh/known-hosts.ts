import { createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { UserError } from '../../../../shared/user-error.ts';
import { readText } from './files.ts';
import { matchesList } from './patterns.ts';

export interface PublicKey {
  type: string;
  base64: string;
}

export interface KnownHost extends PublicKey {
  marker: string | undefined;
  file: string;
  line: number;
}

function hashed(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

function covers(hosts: string, name: string): boolean {
  if (!hosts.startsWith('|1|')) return matchesList(hosts.split(','), name);
  return hosts === hashed(name, Buffer.from(hosts.split('|')[2] ?? '', 'base64'));
}

export function entriesFor(name: string, files: string[]): KnownHost[] {
  return files.flatMap((file) =>
    (readText(file) ?? '').split('\n').flatMap((text, index) => {
      const words = text.trim().split(/\s+/);
      const marker = words[0]?.startsWith('@') ? words.shift() : undefined;
      const [hosts, type, base64] = words;
      if (!hosts || !type || !base64 || hosts.startsWith('#') || !covers(hosts, name)) return [];
      return [{ marker, type, base64, file, line: index + 1 }];
    }),
  );
}

/** The name is hashed on request, and in a file that hashes others. */
export function appendEntry(file: string, name: string, key: PublicKey, hash: boolean): void {
  const text = readText(file) ?? '';
  const hosts = hash || /^\|1\|/m.test(text) ? hashed(name, randomBytes(20)) : name;
  const lineBreak = text === '' || text.endsWith('\n') ? '' : '\n';
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, `${lineBreak}${hosts} ${key.type} ${key.base64}\n`, { mode: 0o600 });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(`The host key could not be added to ${file} (${code}); make that file writable and try again.`);
  }
}
