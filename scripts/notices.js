import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

const RULE = `\n\n${'-'.repeat(80)}\n\n`;

/** The licences of the packages that these bundled files come from, or null if there are none. */
export async function noticesFor(paths) {
  const folders = new Set(paths.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  if (folders.size === 0) return null;
  const notices = await Promise.all([...folders].sort().map(noticeOf));
  return `${['The files in this folder include code from these packages.', ...notices].join(RULE)}\n`;
}

async function noticeOf(folder) {
  const read = (name) => readFile(join(folder, name), 'utf8');
  const { name, version, license, author } = JSON.parse(await read('package.json'));
  const files = await readdir(folder);
  const texts = await Promise.all(files.filter((file) => /^(licen[cs]e|copying|notice)\b/i.test(file)).map(read));
  if (texts.length === 0) {
    // Some packages keep their licence in the README alone.
    const readme = files.find((file) => /^readme/i.test(file));
    const section = readme && /^#+ *licen[cs]e.*/ims.exec(await read(readme))?.[0];
    if (!section && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
    texts.push(section || `By ${author?.name ?? author ?? 'its authors'}. The package holds no licence text.`);
  }
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].map((text) => text.trim()).join('\n\n');
}
