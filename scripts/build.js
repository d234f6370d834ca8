// Builds dist/. Prints nothing on stdout, which belongs to the command that `npm start` runs next.
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { noticesFor } from './notices.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const { values: flags } = parseArgs({ options: { 'if-stale': { type: 'boolean' }, prune: { type: 'boolean' } } });

const SHARED_INPUTS = ['scripts/build.js', 'scripts/notices.js', 'package.json', 'package-lock.json', 'tsconfig.json'];
const CLI_ENTRY = join('dist', 'cli', 'doorbell.js');
/** A command that started before this build may still import the chunks that it replaces. */
const OLD_CHUNK_GRACE_MS = 60_000;

/** Two fifths of zod are translations of its messages, which esbuild cannot tell are unused. */
const ZOD_IN_ENGLISH = {
  name: 'zod-in-english',
  setup(build) {
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js'",
    }));
  },
};

/** Every package is bundled, so an install fetches and compiles nothing. pg, ssh2 and ws work without these. */
const ADDONS = ['pg-native', 'cpu-features', '*.node', 'bufferutil', 'utf-8-validate'];

const TARGETS = {
  cli: {
    entryPoints: { doorbell: 'electron/hosts/cli/main.ts' },
    outdir: 'dist/cli',
    platform: 'node',
    target: 'node20.19',
    format: 'esm',
    splitting: true,
    plugins: [ZOD_IN_ENGLISH],
    external: ADDONS,
    // What the bundled CommonJS packages expect to find.
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
    // pg makes a Response to see whether it runs on Cloudflare, and on Node 20 that loads all of fetch.
    define: { __dirname: 'import.meta.dirname', Response: 'undefined' },
  },
  desktop: {
    entryPoints: ['electron/hosts/desktop/main.ts'],
    outfile: 'dist/desktop/main.cjs',
    platform: 'node',
    format: 'cjs',
    external: ['electron', ...ADDONS],
  },
  preload: {
    entryPoints: ['electron/hosts/preload/preload.ts'],
    outfile: 'dist/desktop/preload.cjs',
    format: 'cjs',
    external: ['electron'],
  },
  renderer: {
    entryPoints: ['renderer/main.tsx', 'renderer/index.html'],
    outdir: 'dist/renderer',
    format: 'esm',
    target: 'es2023',
    jsx: 'automatic',
    minify: true,
    plugins: [ZOD_IN_ENGLISH],
    loader: { '.html': 'copy', '.svg': 'dataurl', '.jsonl': 'text' },
    define: { 'process.env.NODE_ENV': '"production"' },
  },
};

/** What the last build read and wrote. Its ending keeps it out of the package, like a source map. */
const recordPath = (name) => `dist/${name}.build.map`;
const readRecord = (name) => readFile(recordPath(name), 'utf8').then(JSON.parse, () => null);
const changedAt = async (path) => (await stat(path).catch(() => null))?.ctimeMs ?? Number.POSITIVE_INFINITY;

async function isFresh(record) {
  if (!record) return false;
  const [inputs, outputs] = await Promise.all(
    [record.inputs, record.outputs].map((paths) => Promise.all(paths.map(changedAt))),
  );
  return inputs.every((time) => time < record.startedAt) && outputs.every(Number.isFinite);
}

/** A reader sees the old file or the new one, never a part. */
async function replaceFile(path, contents) {
  const draft = join('dist', `${process.pid}-${crypto.randomUUID()}.draft`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, contents, { mode: path === CLI_ENTRY ? 0o755 : 0o644 });
  await rename(draft, path);
}

async function pruneChunks(current, previous) {
  for (const file of await readdir('dist/cli')) {
    const path = join('dist', 'cli', file);
    if (current.includes(path)) continue;
    const mayBeInUse = previous.includes(path) || (await changedAt(path)) > Date.now() - OLD_CHUNK_GRACE_MS;
    if (flags.prune || !mayBeInUse) await rm(path, { force: true });
  }
}

async function buildTarget([name, options]) {
  const previous = await readRecord(name);
  if (flags['if-stale'] && (await isFresh(previous))) return;

  const { build } = await import('esbuild');
  const startedAt = Date.now();
  const result = await build({ ...options, bundle: true, write: false, metafile: true, logLevel: 'warning' });
  const files = new Map(result.outputFiles.map((file) => [relative('.', file.path), file.contents]));
  const notices = await noticesFor(Object.keys(result.metafile.inputs));
  if (notices) files.set(join(options.outdir ?? dirname(options.outfile), 'THIRD-PARTY-NOTICES.txt'), notices);
  // The entry goes last, so that every chunk it names is there already.
  const outputs = [...files.keys()].sort((a, b) => Number(a === CLI_ENTRY) - Number(b === CLI_ENTRY));
  for (const path of outputs) await replaceFile(path, files.get(path));

  const sources = Object.keys(result.metafile.inputs).filter((path) => !path.includes('node_modules/'));
  await replaceFile(recordPath(name), JSON.stringify({ startedAt, inputs: [...SHARED_INPUTS, ...sources], outputs }));
  if (name === 'cli') await pruneChunks(outputs, previous?.outputs ?? []);
}

await Promise.all(
  Object.entries(TARGETS).map((target) =>
    buildTarget(target).catch((error) => {
      // esbuild has printed its own errors.
      console.error(`The ${target[0]} build failed.`, ...(error.errors ? [] : [error]));
      process.exitCode = 1;
    }),
  ),
);
