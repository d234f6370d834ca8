import { readdirSync, readFileSync } from 'node:fs';

const pagesIn = (folder: string) =>
  readdirSync(`./${folder}`)
    .filter((name) => name.endsWith('.md'))
    .map((name) => folder + name);

/** The text of every Markdown page, by its path. */
export const PAGES = new Map([...pagesIn(''), ...pagesIn('docs/')].map((path) => [path, readFileSync(path, 'utf8')]));
