import type { QueueRequest } from '../../../shared/contract/connections.ts';
import type { FoundQueue } from '../../../shared/contract/discovery.ts';
import { BUILT_IN } from '../../../shared/profiles/libraries/built-in.ts';
import { tableLabel } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import { UserError } from '../../../shared/user-error.ts';
import { chooseQueue, discoverQueues, flagsOf } from '../../engine/discovery/discover.ts';
import { propose } from '../../engine/discovery/propose.ts';
import { causeOf, explainConnectFailure } from '../../engine/postgres/errors.ts';
import { QueryConnection } from '../../engine/postgres/query-connection.ts';
import { findQueueTable } from '../../engine/profiles/detect.ts';
import { chooseDatabase } from './choose-database.ts';
import { writeNewFile } from './new-file.ts';
import type { SessionFlags } from './options.ts';
import { discoverReport } from './output/discover-report.ts';
import { printAnswer } from './output/print-answer.ts';
import { tell } from './output/tell.ts';
import { routeOf, signIn } from './sign-in.ts';

export type DiscoverFlags = SessionFlags & { json?: boolean; save?: string };

export async function discover(connection: string | undefined, flags: DiscoverFlags): Promise<void> {
  const choice = await signIn(await chooseDatabase(connection, flags));
  const { target, close } = routeOf(choice);
  const query = new QueryConnection(target, 'doorbell discover');
  try {
    await query.rows('SELECT').catch((error) => {
      throw explainConnectFailure(error, target);
    });
    await (flags.save === undefined ? list(query, choice.queue, flags.json) : save(query, choice.queue, flags.save));
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`The catalog could not be read: ${causeOf(error)}.`);
  } finally {
    await query.disconnect();
    await close();
  }
}

async function list(query: QueryConnection, asked: QueueRequest, json: boolean | undefined): Promise<void> {
  const found = await discoverQueues(query);
  if (asked.table !== undefined) await addReasons(query, asked, found);
  if (found.length === 0 && !json) return tell('No queue was found. Any table can still be watched with --table.');
  const queues = found.map(({ request, ...queue }) => ({ ...queue, flags: flagsOf(request) }));
  await printAnswer({ queues }, json, (paint) => discoverReport(found, paint));
}

/** A hand-made table that is named is listed whatever it looks like, and with how it is read. */
async function addReasons(query: QueryConnection, asked: QueueRequest, found: FoundQueue[]): Promise<void> {
  const { table, installation } = await findQueueTable(query, asked.table as string, BUILT_IN);
  if (installation) return;
  const { reasons, choices } = await propose(query, quoteTable(table), asked.corrections);
  const label = tableLabel({ table });
  const listed = found.find((queue) => queue.table === label);
  if (listed) listed.reasons = reasons;
  else
    found.push({
      profile: 'table',
      table: label,
      channels: choices.channels,
      cautions: [],
      reasons,
      request: { table: asked.table, channels: [] },
    });
}

async function save(query: QueryConnection, asked: QueueRequest, file: string): Promise<void> {
  const found = await (asked.table === undefined ? chooseQueue(query) : findQueueTable(query, asked.table, BUILT_IN));
  const { table, installation: library } = found;
  if (library) {
    throw new UserError(
      `${tableLabel({ table })} has the built-in profile ${library.definition.name}, and needs no file; name a hand-made table with --table.`,
    );
  }
  const channels = asked.channels.length > 0 ? asked.channels : undefined;
  const { text, choices } = await propose(query, quoteTable(table), {
    ...asked.corrections,
    channels,
    payload: asked.payload,
  });
  await writeNewFile(file, text);
  tell(`Saved the profile of ${tableLabel({ table })}; use it with ${flagsOf({ profile: file, channels: [] })}.`);
  const unmapped = choices.states.filter(({ state }) => state === 'unknown').map(({ value }) => JSON.stringify(value));
  if (unmapped.length > 0)
    tell(`These statuses are read as unknown until you map them: ${unmapped.slice(0, 10).join(', ')}.`);
}
