import type { Count } from '../contract/browse.ts';

/** "12", "at least 50,000" or "about 1,200,000". */
export function countLabel({ value, kind }: Count): string {
  return { exact: '', 'at-least': 'at least ', estimate: 'about ' }[kind] + value.toLocaleString('en');
}
