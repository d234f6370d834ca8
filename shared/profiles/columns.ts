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
