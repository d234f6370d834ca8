import { addressOf, type Target } from '../../electron/engine/connect/target.ts';

export interface Address {
  url: string;
  target: Target;
}

export function addressFor(target: Target): Address {
  return { target, url: `postgres://${target.user}:${target.password}@${addressOf(target)}/${target.database}` };
}
