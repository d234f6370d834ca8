import type { Target } from '../../electron/engine/connect/target.ts';
import { Relay } from '../../electron/engine/relay/relay.ts';
import { addressFor } from './address.ts';
import { onTestFinished } from './current-test.ts';

export async function relayTo({ target }: { target: Target }) {
  const relay = await Relay.start(target);
  onTestFinished(() => relay.close());
  return { relay, ...addressFor(relay.route(target)) };
}
