import { quoteName } from '../quote.ts';

/** A profile's expression with its columns under another qualifier, such as `NEW.`, or under none. */
export function requalify(expression: string, qualifier = ''): string {
  return expression.replace(/'(?:[^']|'')*'|\bj\.("(?:[^"]|"")+"|\w+)/g, (text, name) =>
    name ? qualifier + name : text,
  );
}

export function mentions(expression: string | undefined, column: string): boolean {
  return expression?.includes(`j.${quoteName(column)}`) ?? false;
}

const ZONED = /^\((j\.(?:"(?:[^"]|"")+"|\w+)) (AT TIME ZONE '(?:[^']|'')+')\)$/;

/** A time field as its index holds it: the bare `column`, and what turns a timestamptz into such a value. */
export function asStored(field: string): { column: string; from(instant: string): string } {
  const [, column, zone] = ZONED.exec(field) ?? [];
  return { column: column ?? field, from: (instant) => (zone ? `((${instant}) ${zone})` : instant) };
}
