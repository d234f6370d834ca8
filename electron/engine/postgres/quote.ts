import pg from 'pg';
import type { Profile } from '../../../shared/profiles/profile.ts';

export const quoteName = pg.escapeIdentifier;
export const quoteText = pg.escapeLiteral;

export function quoteTable({ schema, name }: Profile['table']): string {
  return `${quoteName(schema)}.${quoteName(name)}`;
}
