import { isatty } from 'node:tty';
import type { Environment } from '../../../engine/connect/target.ts';

const CODES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Colour = keyof typeof CODES;

export function wantsColour(fd: number, env: Environment): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return !['0', 'false'].includes(env.FORCE_COLOR);
  return isatty(fd) && env.TERM !== 'dumb';
}

export type Paint = typeof paint;

export function painter(coloured: boolean): Paint {
  return coloured ? paint : (_, text) => text;
}

function paint(colour: Colour, text: string): string {
  return colour === 'plain' || text === '' ? text : `\x1b[${CODES[colour]}m${text}\x1b[0m`;
}
