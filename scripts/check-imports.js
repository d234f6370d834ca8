// Part of `npm run lint`. Type imports count like any other.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

// Rule 1: what matches the first pattern may be imported only by the files that match the second.
const ALLOWED = [
  [/^node:/, /^electron\//],
  [/^pg($|\/)/, /^electron\/engine\/postgres\/client\.ts$/],
  [/^electron$/, /^electron\/hosts\/(desktop|preload)\//],
  [/^electron\/engine\//, /^electron\//],
  [/^electron\/tools\//, /^electron\/(tools|hosts)\//],
  [/^electron\/hosts\//, /^electron\/hosts\//],
  [/^(renderer|react|react-dom|zustand)($|\/)/, /^renderer\//],
];

// Rule 2: imports between folders run one way, so no chain of them leads back to the folder where it began.
function findCycle(folder, chain = []) {
  if (chain.includes(folder)) return [...chain.slice(chain.indexOf(folder)), folder];
  if (searched.has(folder)) return null;
  searched.add(folder);
  for (const next of folders.get(folder)?.keys() ?? []) {
    const cycle = findCycle(next, [...chain, folder]);
    if (cycle) return cycle;
  }
  return null;
}

/** For each folder, the folders that it imports, each with one import as an example. */
const folders = new Map();
const searched = new Set();
const faults = [];

const files = ['electron', 'shared', 'renderer']
  .flatMap((root) => readdirSync(root, { recursive: true }).map((path) => `${root}/${path.replaceAll('\\', '/')}`))
  .filter((path) => /\.tsx?$/.test(path));
for (const file of files) {
  const folder = posix.dirname(file);
  if (!folders.has(folder)) folders.set(folder, new Map());
  const imports = readFileSync(file, 'utf8').matchAll(/(?:^(?:import|export|\}).* from |^import |\bimport\()'(.+?)'/gm);
  for (const [, name] of imports) {
    const isFile = name.startsWith('.');
    const target = isFile ? posix.join(folder, name) : name;
    const line = `${file} imports ${target}`;
    const broken = ALLOWED.find(([what, who]) => what.test(target) && !who.test(file));
    if (broken) faults.push(`${line}, which is only for files that match ${broken[1]}`);
    if (isFile && posix.dirname(target) !== folder) folders.get(folder).set(posix.dirname(target), line);
  }
}
for (const folder of folders.keys()) {
  const lines = findCycle(folder)?.flatMap((from, index, cycle) => folders.get(from).get(cycle[index + 1]) ?? []);
  if (lines) faults.push(['These folders import each other:', ...lines].join('\n  '));
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
