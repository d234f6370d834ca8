import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    cachedCli: string;
  }
}

export default async function setup(project: TestProject) {
  execFileSync(process.execPath, ['scripts/build.js', '--if-stale'], { stdio: 'inherit' });
  const entry = resolve('dist/cli/doorbell.js');
  const folder = mkdtempSync(join(tmpdir(), 'doorbell-cli-'));
  await build({
    // A script may not await at its top level, as the entry's last statement does.
    stdin: {
      contents: readFileSync(entry, 'utf8')
        .replace(/^#!.*/, '')
        .replace(/^try \{.*/ms, '(async () => {$&})()'),
      resolveDir: 'dist/cli',
    },
    outfile: join(folder, 'bundle.cjs'),
    bundle: true,
    platform: 'node',
    packages: 'external',
    supported: { 'dynamic-import': false },
    define: {
      'import.meta.url': JSON.stringify(pathToFileURL(entry)),
      'import.meta.dirname': JSON.stringify(resolve('dist/cli')),
    },
    logLevel: 'error',
  });
  copyFileSync('test/support/cached-cli.cjs', join(folder, 'doorbell.cjs'));
  project.provide('cachedCli', join(folder, 'doorbell.cjs'));
  return () => rmSync(folder, { recursive: true });
}
