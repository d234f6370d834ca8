/** Bad input or no connection. The message is one sentence with the cause and the next step, shown without a stack. */
export class UserError extends Error {
  override readonly name = 'UserError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
