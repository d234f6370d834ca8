/** A name as typed, less surrounding spaces and SQL's double quotes. Letter case is kept. */
export function bareName(typed: string): string {
  const text = typed.trim();
  return /^"(?:[^"]|"")*"$/.test(text) ? text.slice(1, -1).replaceAll('""', '"') : text;
}
