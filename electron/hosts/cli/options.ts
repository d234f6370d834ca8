// The options that several commands share. No message here repeats a value: a misplaced one may be a password.
import { type Command, Option } from 'commander';
import type { QueueRequest } from '../../../shared/contract/connections.ts';
import { UserError } from '../../../shared/user-error.ts';
import { parseMark } from '../../../shared/workers/marks.ts';

export interface QueueOptions {
  table?: string;
  profile?: string;
  channel?: string[];
  payload?: QueueRequest['payload'];
}

export interface ListenerOptions {
  passive?: boolean;
  reconcile?: number;
  worker?: string[];
}

export interface RouteOptions {
  /** The name of a saved connection. */
  connection?: string;
  listenUrl?: string;
  ssh?: string;
  sshKey?: string;
  passwordCommand?: string;
}

export type SessionFlags = RouteOptions & QueueOptions & ListenerOptions & { allowWrites?: boolean; confirm?: string };

export const WITHOUT_CONN = 'Without CONN or --connection, DATABASE_URL is used, and then the PG* variables.';

export interface WindowOptions {
  web?: boolean;
  port?: number;
  open: boolean;
}

export function addDatabaseOptions(command: Command): Command {
  return addQueueOptions(addConnectionOptions(command));
}

export function addConnectionOptions(command: Command): Command {
  command
    .argument('[CONN]', 'anything that psql takes, such as postgres://app@localhost/shop')
    .option('--connection <NAME>', 'a saved connection, with its queue, in place of CONN');
  return addRouteOptions(command);
}

export function addRouteOptions(command: Command): Command {
  return command
    .option('--listen-url <CONN>', 'a direct address for the listener, where CONN is a pooled one')
    .option('--ssh <[USER@]HOST[:PORT]>', 'tunnel through this host, or a Host of ~/.ssh/config', (host) =>
      parseName('--ssh', host),
    )
    .option('--ssh-key <FILE>', 'the private key for --ssh (default: the usual files, and the agent)', (file) =>
      parseName('--ssh-key', file),
    )
    .option('--password-command <COMMAND>', 'a shell command that prints the password, run on every connect');
}

export function addWriteOptions(command: Command, description: string): Command {
  return command
    .option('--allow-writes', description)
    .option('--confirm <NAME>', 'the name of the production connection that --allow-writes is meant for');
}

export function addQueueOptions(command: Command): Command {
  return addTableOptions(command).option(
    '--profile <NAME|FILE>',
    'a built-in profile, or a profile file',
    parseProfile,
  );
}

export function addTableOptions(command: Command): Command {
  return command
    .option(
      '--table <[SCHEMA.]NAME>',
      'the job table, as it is spelled in the catalog (default: discover it)',
      parseTable,
    )
    .option('--channel <NAME>', 'a channel to listen on; repeat it for more', parseChannel)
    .option(
      '--payload <id|opaque>',
      'whether a payload is the id of its job (default: as discovered, else opaque)',
      parsePayload,
    );
}

export function addObserverOptions(command: Command): Command {
  return command
    .option(
      '--worker <NAME>',
      'count a connection as a worker: NAME, name=, role=, address= or pid=; repeat it for more',
      parseWorker,
    )
    .option('--passive', "never NOTIFY, not even on Doorbell's private channel");
}

export function addListenerOptions(command: Command): Command {
  return addObserverOptions(command).addOption(
    durationOption('--reconcile', 'how often to read the table without a hint (default: 5s)'),
  );
}

export function addWindowOptions(command: Command): Command {
  return command
    .option('--web', 'serve the window to a browser, and print its URL')
    .addOption(
      new Option('--port <N>', 'serve on this port of 127.0.0.1 (default: a free one)')
        .argParser(parsePort)
        .implies({ web: true }),
    )
    .addOption(new Option('--no-open', 'print the URL without opening a browser').implies({ web: true }));
}

export function queueOf({ table, profile, channel = [], payload }: QueueOptions): QueueRequest {
  return { table, profile, channels: [...new Set(channel)], payload };
}

export function allowsWrites({ allowWrites = false, passive }: { allowWrites?: boolean; passive?: boolean }): boolean {
  if (allowWrites && passive) throw new UserError('--passive rules out --allow-writes; leave one of them out.');
  return allowWrites;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000 };
/** Node fires a timer of more than 24.8 days at once. */
const LONGEST_HOURS = 24 * 24;

/** Its value is in milliseconds. */
export function durationOption(flag: string, description: string): Option {
  return new Option(`${flag} <TIME>`, description).argParser((text) => {
    const [, amount, unit = ''] = /^(\d*\.?\d+) *([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
    const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? Number.NaN));
    if (ms >= 1 && ms <= LONGEST_HOURS * 3_600_000) return ms;
    throw new UserError(
      `${flag} needs a time with its unit, from 1ms to ${LONGEST_HOURS}h; write it like 500ms, 30s, 5m or 2h.`,
    );
  });
}

export function once(flag: string, parse: (flag: string, text: string) => string) {
  return (text: string, earlier: string | undefined): string => {
    if (earlier !== undefined) throw new UserError(`${flag} was given twice; give it once.`);
    return parse(flag, text);
  };
}

/** `--table $UNSET $DATABASE_URL` hands the URL to --table, and names are printed. */
export function parseName(flag: string, name: string): string {
  if (/postgres(ql)?:\/\/|password\s*=/i.test(name)) {
    throw new UserError(`${flag} was given a connection string; put a name after ${flag}.`);
  }
  return name;
}

function parseTable(name: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new UserError('--table was given twice; name one table.');
  if (name === '') throw new UserError('The table name is empty; put a name after --table.');
  return parseName('--table', name);
}

function parseProfile(name: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new UserError('--profile was given twice; name one profile.');
  if (name.trim() === '') throw new UserError('The profile name is empty; put a name or a file after --profile.');
  return parseName('--profile', name);
}

function parseChannel(name: string, earlier: string[] = []): string[] {
  return [...earlier, parseName('--channel', name)];
}

function parseWorker(mark: string, earlier: string[] = []): string[] {
  parseMark(parseName('--worker', mark));
  return [...earlier, mark];
}

function parsePayload(text: string): QueueRequest['payload'] {
  const kind = text.trim().toLowerCase();
  if (kind === 'id' || kind === 'opaque') return kind;
  throw new UserError('--payload is either id or opaque; choose id if each payload is the key of its job.');
}

export function parsePort(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) <= 65535) return Number(text);
  throw new UserError('--port needs a number from 0 to 65535; leave it out to use a free port.');
}
