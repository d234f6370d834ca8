/** Bad input or no connection. The message is one sentence with the cause and the next step, shown without a stack. */
export class UserError extends Error {
  override readonly name = 'UserError';
  /** 'password' when asking the user for one could mend it. */
  readonly code: 'password' | undefined;

  constructor(message: string, options: ErrorOptions & { code?: 'password' } = {}) {
    super(message, options);
    this.code = options.code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
