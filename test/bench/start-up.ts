import type { Target } from '../../electron/engine/connect/target.ts';
import { launchChromium } from '../support/chromium.ts';
import { doorbell, queueFlags, ROW_LINE, toExit, toLine, toWindow } from './command.ts';
import { connect, createQueue } from './database.ts';
import { medians, printMedians, report } from './figures.ts';

const QUEUE = 'start_jobs';
const ROUNDS = 7;

/** The least that a program can do to print a first row safely. */
export const barePg = (queue: string) => [
  '-e',
  `const client = new (require('pg').Client)(process.env.DATABASE_URL);
   client.connect().then(() => client.query('LISTEN ${queue}')).then(() => client.query('SELECT id FROM ${queue} LIMIT 1'))
     .then(() => console.log('${ROW_LINE}')).then(() => client.end())`,
];

export async function startUp(target: Target) {
  const client = await connect(target);
  await createQueue(client, QUEUE, 10);
  await client.end();
  const node = () => toExit(['-e', '']);
  const pg = () => toLine(ROW_LINE, barePg(QUEUE), target);
  const compare = async (label: string, bare, own) => printMedians(label, await medians(ROUNDS, [bare, own]));

  console.log(`\nStart-up: the bare program, then Doorbell (medians of ${ROUNDS})`);
  await compare('node; --version', node, () => toExit(doorbell('--version')));
  await compare('node; --help', node, () => toExit(doorbell('--help')));
  const watch = () => toLine(ROW_LINE, doorbell('watch', '--json', ...queueFlags(QUEUE)), target);
  const [baseline, own] = await medians(ROUNDS, [pg, watch]);
  report("`watch`'s first row; bare `pg`", { own, baseline });
  const browser = await launchChromium();
  await compare('pg; first row in the window', pg, () =>
    toWindow(browser, 'someone@example.com', queueFlags(QUEUE), target),
  ).finally(() => browser.close());
}
