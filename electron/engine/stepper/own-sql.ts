import { parseKey } from '../../../shared/profiles/key.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { TextRow } from '../postgres/connection.ts';

// The extended protocol takes one statement only, and none of these can end a transaction block.
const DATA_STATEMENT =
  /^(?:\s|\(|--[^\n]*\n|\/\*(?:(?!\/\*|\*\/)[\s\S])*\*\/)*(select|insert|update|delete|merge|with|call)\b/i;

export function checkOwnSql(purpose: string, sql: string | undefined): string | undefined {
  if (sql === undefined || sql.trim() === '') return undefined;
  if (DATA_STATEMENT.test(sql)) return sql.trim();
  throw new UserError(
    `The ${purpose} SQL must be one SELECT, INSERT, UPDATE, DELETE, MERGE, WITH or CALL; the stepper does the BEGIN and COMMIT.`,
  );
}

/** The keys that a statement returned: from the key's column if it is there, and otherwise from a lone column. */
export function keysIn(rows: readonly TextRow[], profile: Profile | null): string[] {
  return rows.flatMap((row) => {
    const values = Object.values(row);
    const value = (profile && row[profile.key.column]) ?? (values.length === 1 ? values[0] : null);
    return (value && parseKey(value, profile?.key.type ?? 'text')) || [];
  });
}
