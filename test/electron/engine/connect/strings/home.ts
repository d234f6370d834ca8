import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** An environment whose home and system folder hold these files and no others. */
export function homeWith(files: Record<string, string | Buffer> = {}, mode = 0o600) {
  const HOME = mkdtempSync(join(tmpdir(), 'home-'));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  writeFiles(HOME, files, mode);
  return { HOME, PGSYSCONFDIR: join(HOME, 'etc') };
}

export function writeFiles(folder: string, files: Record<string, string | Buffer>, mode = 0o600) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode });
  }
}
