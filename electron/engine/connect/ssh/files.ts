import { readFileSync } from 'node:fs';
import { UserError } from '../../../../shared/user-error.ts';

/** The text with plain line ends and no BOM, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw new UserError(`${path} cannot be read (${code}); check that it is a file and that you may read it.`);
  }
}

export function expandTilde(path: string, home: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => home);
}
