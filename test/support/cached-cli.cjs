// Runs the built command from V8's code cache, since compiling it takes two fifths of a short run.
// setup-build.ts copies this beside `bundle.cjs`, which is dist/cli as one script.
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { Script } = require('node:vm');

const filename = `${__dirname}/bundle.cjs`;
const cache = `${__dirname}/${/^[a-z]+$/.exec(process.argv[2] ?? '') ?? 'window'}.cache`;
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(`(require) => {${readFileSync(filename, 'utf8')}\n}`, { filename, cachedData });

// The cache holds what has been compiled, so it is taken from each command's first good run.
process.on('exit', (code) => {
  if (code !== 0 || cachedData) return;
  writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
  renameSync(`${cache}.${process.pid}`, cache);
});
script.runInThisContext()(require);
