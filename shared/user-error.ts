type ErrorKind = 'no-connection' | 'password' | 'several-queues' | 'no-queue' | 'denied';

/** Bad input or no connection. The message is one sentence with the cause and the next step, shown without a stack. */
export class UserError extends Error {
  override readonly name = 'UserError';
  /** For a caller that can ask the user to mend it, and for `--json`. */
  readonly code: ErrorKind | undefined;

  constructor(message: string, options: ErrorOptions & { code?: ErrorKind } = {}) {
    super(message, options);
    this.code = options.code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
