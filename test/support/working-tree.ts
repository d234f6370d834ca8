import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';

/** What a clone would hold if everything were committed now. Building in it leaves the checkout's dist/ alone. */
export function copyWorkingTree(to: string) {
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']).toString();
  for (const file of files.split('\0').filter(existsSync)) cpSync(file, join(to, file));
}
