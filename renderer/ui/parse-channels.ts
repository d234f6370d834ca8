/** Names separated by commas. Double quotes keep a comma or an outer space, as they do in SQL. */
export function parseChannels(text: string): string[] {
  const names = [...text.matchAll(/\s*(?:"((?:[^"]|"")*)"\s*(?=,|$)|([^,]+))/g)].map(
    ([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare?.trim() ?? '',
  );
  return [...new Set(names.filter(Boolean))];
}

export function formatChannels(names: readonly string[]): string {
  return names.map((name) => (/[,"]|^\s|\s$/.test(name) ? `"${name.replaceAll('"', '""')}"` : name)).join(', ');
}
