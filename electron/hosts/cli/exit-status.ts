export const EXIT = {
  /** The command ran, and a check failed or a search was left unfinished. */
  failed: 1,
  /** Bad usage, bad input, no connection, or output that could not be written. */
  refused: 2,
  /** As a shell reports Ctrl-C. */
  interrupted: 130,
} as const;
