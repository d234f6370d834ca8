import type { ConnectionDraft, SavedConnection } from '../../../shared/contract/connections.ts';
import { UserError } from '../../../shared/user-error.ts';
import { testConnection } from '../../engine/session/test-connection.ts';
import { splitRoute } from '../../engine/settings/routes.ts';
import { chooseDatabase, overlay, savedAs, store } from './choose-database.ts';
import { EXIT } from './exit-status.ts';
import type { SessionFlags } from './options.ts';
import { connectionLines, stageLines } from './output/connections-report.ts';
import { printAnswer } from './output/print-answer.ts';
import { tellProgress } from './output/progress.ts';
import { tell } from './output/tell.ts';
import { routeOf, signIn } from './sign-in.ts';

export type SaveFlags = SessionFlags & Partial<Pick<ConnectionDraft, 'colour' | 'environment'>>;
export type TestFlags = SessionFlags & { json?: boolean };

export async function list(json: boolean | undefined): Promise<void> {
  const connections = await store.list();
  if (connections.length === 0 && !json) tell('Nothing is saved; add one with "doorbell connections save NAME CONN".');
  else await printAnswer({ file: store.path, connections }, json, (paint) => connectionLines(connections, paint));
}

export async function save(name: string, connection: string | undefined, flags: SaveFlags): Promise<void> {
  const earlier = await store.find(name);
  if (!earlier && !connection?.trim()) {
    throw new UserError('A new connection needs a name and a connection string; give both, in that order.');
  }
  const draft = {
    ...overlay(earlier, connection, flags),
    id: earlier?.id,
    name,
    colour: flags.colour ?? earlier?.colour ?? 'grey',
    environment: flags.environment ?? earlier?.environment ?? 'local',
  };
  const saved = await store.save(draft, undefined, flags.passwordCommand);
  tell(`${earlier ? 'Changed' : 'Saved'} "${saved.name}" in ${store.path}.`);
  if (splitRoute(draft.route).password) {
    tell('The password was not stored. Doorbell will ask for it, or use .pgpass or --password-command.');
  }
  if (earlier) tellWhatWasDropped(earlier, saved);
}

function tellWhatWasDropped(earlier: SavedConnection, saved: SavedConnection): void {
  if (earlier.hasPassword && !saved.hasPassword) tell('Its earlier password was dropped.');
  if (earlier.hasPasswordCommand && !saved.hasPasswordCommand) tell('Its password command was dropped.');
}

export async function remove(name: string): Promise<void> {
  if (!name) throw new UserError('No connection is named; "doorbell connections" lists them.');
  const saved = await savedAs(name);
  await store.remove(saved.id);
  tell(`Removed "${saved.name}".`);
}

/** `subject` is a saved name or a connection string. */
export async function test(subject: string | undefined, flags: TestFlags): Promise<void> {
  const isName =
    subject !== undefined && flags.connection === undefined && (!/[=:]/.test(subject) || (await store.find(subject)));
  const choice = await signIn(
    await (isName ? chooseDatabase(undefined, { ...flags, connection: subject }) : chooseDatabase(subject, flags)),
  );
  tellProgress('Testing…');
  const stages = await testConnection({ ...routeOf(choice), queue: choice.queue, passive: choice.passive });
  await printAnswer({ stages }, flags.json, (paint) => stageLines(stages, paint));
  const loggedIn = stages.some(({ name, status }) => name === 'login' && status !== 'fail');
  if (stages.some(({ status }) => status === 'fail')) process.exitCode = loggedIn ? EXIT.failed : EXIT.refused;
}
