import type { QueueQuestion } from '../../../shared/contract/queue-choice.ts';
import type { Label } from '../../../shared/contract/requests.ts';
import { describeTarget } from '../../engine/connect/target.ts';
import { explainConnectFailure } from '../../engine/postgres/errors.ts';
import { ON_DEMAND_IDLE_MS, QueryConnection } from '../../engine/postgres/query-connection.ts';
import type { SessionOptions } from '../../engine/session/options.ts';
import type { TapOptions } from '../../tools/tap/tap.ts';
import type { ConnectRequest } from './connector.ts';

/** A tab that has logged in, and waits for the user to say what to watch. It listens to nothing. */
export interface PendingTab {
  title: string;
  label: Label | null;
  question: QueueQuestion;
  request: ConnectRequest;
  query: QueryConnection;
  /** The tap of the session that this tab replaced, to start again once there is a queue. */
  tapOptions?: TapOptions;
  close(): Promise<void>;
}

export async function openPendingTab(
  { target, close: closeRoute }: SessionOptions,
  details: Pick<PendingTab, 'label' | 'question' | 'request'>,
): Promise<PendingTab> {
  const query = new QueryConnection(target, 'doorbell on demand', ON_DEMAND_IDLE_MS);
  // A wrong password belongs in the form where it was typed.
  await query.rows('SELECT 1').catch(async (error) => {
    await query.disconnect();
    throw explainConnectFailure(error, target);
  });
  return { ...details, title: describeTarget(target), query, close: () => query.disconnect().finally(closeRoute) };
}
