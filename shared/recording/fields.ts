import { z } from 'zod';

const LATEST_DATE_MS = 8.64e15;

export const text = z.string();
export const texts = z.array(text);
export const flag = z.boolean();
export const count = z.number();
export const time = z.number().min(-LATEST_DATE_MS).max(LATEST_DATE_MS);
/** One of Doorbell's own terms. */
export const word = text.regex(/^[a-z-]+$/);
