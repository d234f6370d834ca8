import { split } from 'shlex';
import { expect, test } from 'vitest';
import {
  createProgram,
  everyCommand,
  fullName,
  refuseMistypedCommand,
} from '../../../../electron/hosts/cli/program.ts';
import manifest from '../../../../package.json';
import { runCli } from '../../../support/cli.ts';
import { PAGES } from '../../../support/manual.ts';
import { expectRefusal } from './queue.ts';

const COMMANDS = everyCommand(createProgram());
const MANUAL = [...PAGES.values()].join('\n');
const optionsIn = (text) => text.match(/(?<![\w-])--[a-z][a-z-]*/g) ?? [];

/** Reads a shell line as the program would, and gives the name of the command that it would run. */
function commandOf(line) {
  const words = split(/(?:doorbell|npm start --) (.*?)(?: [|<>#].*)?$/.exec(`${line} `)[1]);
  const program = createProgram();
  let name: string;
  for (const command of everyCommand(program))
    command.action(() => {
      name = fullName(command);
    });
  refuseMistypedCommand(program, words);
  program.parse(words, { from: 'user' });
  return name;
}

/** What the program prints for these words. */
function printed(...words) {
  const program = createProgram();
  let text = '';
  for (const command of everyCommand(program))
    command.configureOutput({ getOutHelpWidth: () => 80, writeOut: (part) => (text += part) });
  try {
    refuseMistypedCommand(program, words);
    program.parse(words, { from: 'user' });
  } catch (error) {
    if (error.exitCode !== 0) throw error;
  }
  return text.trimEnd().split('\n');
}

test('help and the version go to stdout', async () => {
  for (const words of [['--help'], ['help', 'connections', 'save'], ['watch', '--version']])
    expect(await runCli(words)).toMatchObject({ code: 0, stderr: '', lines: printed(...words) });
});

test.each(COMMANDS.map(fullName))('%s has help with examples, a version, and a short refusal', async (name) => {
  const words = name.split(' ').slice(1);
  const help = printed(...words, '--help');
  expect(printed('help', ...words)).toEqual(help);
  expect(help.filter((line) => line.length > 80 && !line.includes('doorbell '))).toEqual([]);
  const examples = help.slice(help.indexOf('Examples:')).filter((line) => line.includes('doorbell '));
  expect(examples.map(commandOf)).toContain(name);
  expect(printed(...words, '--version')).toEqual([manifest.version]);
  expectRefusal(await runCli([...words, '--nonesuch']), /no option --nonesuch/);
});

test("the manual's examples are good usage", () => {
  const examples = [...MANUAL.matchAll(/^```(?:sh|console)\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.split('\n'))
    .filter((line) => /(^| )(doorbell|npm start --) /.test(line));
  expect(examples.map(commandOf)).toContain('doorbell drill');
});

test('the reference lists every command, in the words of its help', () => {
  const page = PAGES.get('docs/command-line.md');
  const listed = [...page.matchAll(/^- \[?`(doorbell .+?)`(?:\]\(.+?\))?: (.+)/gm)].map(([, ...entry]) => entry);
  expect(listed).toEqual(COMMANDS.slice(1).map((command) => [fullName(command), command.description()]));
});

test("every option in the user's manual exists", () => {
  const OTHER_PROGRAMS = /\b(npm (run|install)|docker run)\b[^`\n]*|--(ignore-scripts|silent|network)/g;
  const FOR_MAINTAINERS = ['docs/architecture.md', 'docs/fleets.md', 'docs/performance.md'];
  const named = [...PAGES]
    .filter(([path]) => !FOR_MAINTAINERS.includes(path))
    .flatMap(([, text]) => optionsIn(text.replace(OTHER_PROGRAMS, '')));
  const known = COMMANDS.flatMap((command) => optionsIn(command.helpInformation()));
  expect(named).toContain('--allow-writes');
  expect(named.filter((option) => !known.includes(option))).toEqual([]);
});
