import type { BackendFact } from '../evidence/backend.ts';
import type { Life } from './life.ts';

/** Why a connection counts as a worker's listener. `listen` was observed once; only `tap` shows that it still holds. */
export type Grounds = 'tap' | 'listen' | 'successor' | 'heartbeat' | 'marked';

/** One worker's listener across its reconnects, recognised by its name, role and address. */
export interface Worker {
  readonly number: number;
  identity: string;
  /** Oldest first, and never empty. */
  readonly lives: Life[];
  grounds: Grounds;
}

export function identityOf({ name, role, address }: BackendFact): string {
  return JSON.stringify([name, role, address]);
}

export function currentLife({ lives }: Worker): Life {
  return lives.at(-1) as Life;
}

export function backendLabel({ name, role, pid }: Pick<BackendFact, 'name' | 'role' | 'pid'>): string {
  return name ? `"${name}"` : `of role "${role}" (pid ${pid})`;
}

export function workerLabel(worker: Worker): string {
  return `worker ${backendLabel(currentLife(worker).latest)}`;
}

export function groundsOf(worker: Worker): string {
  if (worker.grounds === 'tap') return 'the tap saw its LISTEN commit';
  if (worker.grounds === 'heartbeat')
    return 'it only runs a heartbeat, as did the namesake that it replaced; no LISTEN was seen';
  if (worker.grounds === 'marked') return 'it is marked as a worker';
  if (worker.grounds === 'successor')
    return 'it took the place of a listener with the same name, role, address and heartbeat';
  return currentLife(worker).latest.kind === 'listen'
    ? 'its last statement was LISTEN'
    : 'it was seen listening earlier';
}
