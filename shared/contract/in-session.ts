import { z } from 'zod';

/** The input of a request that is about one tab. */
export const inSession = z.object({ sessionId: z.string() });
