import { isBuiltin } from 'node:module';
import { build } from 'esbuild';

/** The packages that a built file and its chunks import or require, at once or later. */
export async function packagesImportedBy(entry: string) {
  const { metafile } = await build({
    entryPoints: [entry],
    ...{ bundle: true, packages: 'external', platform: 'node', format: 'esm' },
    ...{ write: false, metafile: true, logLevel: 'error' },
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  return new Set(imports.flatMap(({ path }) => (isBuiltin(path) ? [] : (/^(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []))));
}
