import type { Route } from './connections.ts';

/** Whether a route is still exactly the saved one, which is the condition for using its secrets. */
export function sameRoute(a: Route, b: Route): boolean {
  const fields = Object.keys({ ...a, ...b }) as (keyof Route)[];
  return fields.every((field) => (a[field]?.trim() ?? '') === (b[field]?.trim() ?? ''));
}
