import type { QueueRequest } from '../../../shared/contract/connections.ts';
import { SEVERAL_QUEUES } from '../../../shared/contract/discovery.ts';
import { BUILT_IN, builtIn } from '../../../shared/profiles/built-in.ts';
import type { Definition } from '../../../shared/profiles/definition.ts';
import { type Profile, tableLabel } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import { UserError } from '../../../shared/user-error.ts';
import { chooseQueue } from '../discovery/discover.ts';
import { findTable } from '../discovery/find-table.ts';
import { describeTable } from '../discovery/table-queue.ts';
import { Statements } from '../inspection/statements.ts';
import { causeOf, codeOf, SQLSTATE } from '../postgres/errors.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { detectInstallations, type Installation } from './detect.ts';
import { loadProfileFile } from './load-file.ts';
import { listChannels, resolveProfile } from './resolve.ts';

export type OpenRequest = QueueRequest & { definition?: Definition };

export interface Queue {
  profile: Profile;
  /** Given a row's status, returns a new profile if that spelling changes what is selected or written. */
  learn?(status: string): Profile | null;
  /** Asks for the channels again, and returns a new profile if they have changed. */
  refresh?(): Promise<Profile | null>;
}

/** The queue that a request names, or else the one that discovery finds. Null when only channels are asked for. */
export async function openQueue(query: QueryConnection, request: OpenRequest): Promise<Queue | null> {
  try {
    const { table, profile: name, channels } = request;
    const named =
      request.definition ?? (name === undefined ? undefined : (builtIn(name) ?? (await loadProfileFile(name))));
    if (named) return await profiledQueue(query, await locate(query, named, table), request);
    if (table !== undefined) {
      const [installation] = await installationsAt(query, BUILT_IN, table);
      return await (installation ? profiledQueue(query, installation, request) : describeTable(query, table, request));
    }
    if (channels.length > 0 && !request.findTable) return null;
    const chosen = await chooseQueue(query);
    return await openQueue(query, { ...chosen, channels, payload: request.payload ?? chosen.payload });
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`The queue could not be read (${causeOf(error)}); try again.`);
  }
}

async function installationsAt(query: QueryConnection, definitions: readonly Definition[], typed: string) {
  const { schema, name } = await findTable(query, typed);
  return (await detectInstallations(query, definitions)).filter(
    (each) => each.schema === schema && each.table === name,
  );
}

async function locate(
  query: QueryConnection,
  definition: Definition,
  table: string | undefined,
): Promise<Installation> {
  if (definition.table) {
    const { schema, name } = await findTable(query, table ?? quoteTable(definition.table));
    return { definition, schema, table: name, match: '' };
  }
  const found = await (table === undefined
    ? detectInstallations(query, [definition])
    : installationsAt(query, [definition], table));
  const [first] = found;
  if (!first) {
    const where = table === undefined ? 'in this database' : `at "${table}"`;
    throw new UserError(`No ${definition.name} queue was found ${where}; "doorbell discover" lists what is there.`);
  }
  if (found.length > 1) {
    const tables = found.slice(0, 20).map(({ schema, table: name }) => `${schema}.${name}`);
    throw new UserError(`There are several ${definition.name} queues; pick one with --table: ${tables.join(', ')}.`, {
      code: SEVERAL_QUEUES,
    });
  }
  await findTable(query, quoteTable({ schema: first.schema, name: first.table }));
  return first;
}

async function profiledQueue(query: QueryConnection, installation: Installation, request: OpenRequest): Promise<Queue> {
  const resolved = await resolveProfile(query, installation);
  const overridden = request.channels.length > 0;
  const base: Profile = {
    ...resolved,
    payload: request.payload ?? resolved.payload,
    ...(overridden && { channels: request.channels, channelsSql: undefined }),
  };
  const current = async () => ({
    ...base,
    channels: [...new Set([...base.channels, ...(await listChannels(query, base))])].sort(),
  });
  const queue: Queue = { profile: await proven(query, base, current) };
  if (base.channelsSql) {
    queue.refresh = async () => {
      const profile = await current();
      if (profile.channels.join('\0') === queue.profile.channels.join('\0')) return null;
      queue.profile = profile;
      return profile;
    };
  }
  return queue;
}

/** Has the server check the profile's SQL now, so that a mistake is one message and not a failing ledger. */
async function proven(query: QueryConnection, base: Profile, current: () => Promise<Profile>): Promise<Profile> {
  try {
    await query.read([new Statements(base).head(0)]);
    return await current();
  } catch (error) {
    if (codeOf(error) === SQLSTATE.lockNotAvailable) return current().catch(() => base);
    const caveat = base.library?.caveat ? `, with an ${base.library.caveat}` : '';
    const next =
      codeOf(error) === SQLSTATE.insufficientPrivilege
        ? 'grant this role SELECT on what it reads'
        : 'correct the profile';
    throw new UserError(
      `The profile "${base.name}" cannot read ${tableLabel(base)}${caveat} (${causeOf(error)}); ${next}.`,
    );
  }
}
