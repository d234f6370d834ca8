// Apart from the connections, so that the command line can import it without loading pg.

/** The cause of a read that was broken off, and is to be sent again. */
export const INTERRUPTED = new Error('Doorbell was suspended');

export const readingConnections = new Set<{ destroy(cause: Error): void }>();

/** Call just before the process stops: a server that cannot send its reply keeps the read's locks. */
export function interruptReads(): void {
  for (const connection of readingConnections) connection.destroy(INTERRUPTED);
}
