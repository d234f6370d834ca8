import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import type { Relay } from '../../electron/engine/relay/relay.ts';
import type { Cluster } from '../../electron/tools/lab/cluster.ts';
import type { Dice } from './dice.ts';

/** Each has a relay of its own. The value matches the application_name of its backends. */
export const ROUTES = { listener: 'doorbell listener', query: 'doorbell query', workers: 'worker %' };
type Route = keyof typeof ROUTES;

export interface Stage {
  cluster: Cluster;
  admin: pg.Pool;
  relays: Record<Route, Relay>;
}

const VICTIMS: Route[][] = [
  ['listener'],
  ['query'],
  ['listener', 'query'],
  ['workers'],
  ['listener', 'query', 'workers'],
];
/** Longer than the query connection's deadline, and than the patience of the findings. */
const LONG_MS = 3_500;

const onRelays =
  (begin: (relay: Relay) => void, end = (_relay: Relay) => {}) =>
  async ({ relays }: Stage, routes: Route[], ms: number) => {
    for (const route of routes) begin(relays[route]);
    await sleep(ms);
    for (const route of routes) {
      end(relays[route]);
      relays[route].restore();
    }
  };
const cut = (relay: Relay) => relay.cut();
const blackHole = (relay: Relay) => relay.blackHole();

const restart =
  (mode: 'fast' | 'immediate') =>
  async ({ cluster }: Stage) => {
    await cluster.stop(mode);
    await cluster.start();
  };

const ON_ROUTES = {
  cut: (stage: Stage, routes: Route[]) => onRelays(cut)(stage, routes, 0),
  outage: onRelays((relay) => relay.refuse()),
  'black hole that heals': onRelays(blackHole),
  'black hole, then a cut': onRelays(blackHole, cut),
  'slow link, then a cut': onRelays((relay) => relay.delay(100), cut),
  'backend kill': ({ admin }: Stage, routes: Route[]) =>
    admin.query('SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE ANY ($1)', [
      routes.map((route) => ROUTES[route]),
    ]),
};
const ON_SERVER = { restart: restart('fast'), crash: restart('immediate') };

/** Every kind on every victim, and the server's own, dealt like cards so that a short run sees a wide choice. */
export function* dealFaults(dice: Dice) {
  const deck = [
    ...Object.entries(ON_ROUTES).flatMap(([kind, cause]) => VICTIMS.map((routes) => ({ kind, cause, routes }))),
    ...Object.entries(ON_SERVER).map(([kind, cause]) => ({ kind, cause, routes: [] })),
  ];
  for (;;) {
    for (const left = [...deck]; left.length > 0; ) {
      const [{ kind, cause, routes }] = left.splice(Math.floor(dice.between(0, left.length)), 1);
      const ms = dice.chance(0.04) ? LONG_MS : dice.between(0, dice.pick([200, 800]));
      yield {
        kind,
        label: `${kind} of ${routes.join(' and ') || 'the server'}`,
        cause: (stage: Stage) => cause(stage, routes, ms),
        /** The next fault does not wait for Doorbell to recover. */
        isChased: dice.chance(0.25),
        /** A `no-hint` needs more than a second of it. */
        calmMs: dice.chance(0.1) ? dice.between(1_200, 2_500) : dice.between(0, 150),
      };
    }
  }
}
