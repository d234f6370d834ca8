import { split } from 'shlex';
import { expect, test } from 'vitest';
import { fullName, refuseMistypedCommand } from '../../../../electron/hosts/cli/command-names.ts';
import { createProgram, everyCommand } from '../../../../electron/hosts/cli/program.ts';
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

test.each(COMMANDS.map(fullName))('%s has help with examples, a version, and a short refusal', async (name) => {
  const words = name.split(' ').slice(1);
  const help = await runCli([...words, '--help']);
  expect(help).toMatchObject({ code: 0, stderr: '' });
  expect(await runCli(['help', ...words])).toEqual(help);
  expect(help.lines.filter((line) => line.length > 80 && !line.includes('doorbell '))).toEqual([]);
  const examples = help.lines.slice(help.lines.indexOf('Examples:')).filter((line) => line.includes('doorbell '));
  expect(examples.map(commandOf)).toContain(name);
  expect(await runCli([...words, '--version'])).toMatchObject({ code: 0, stderr: '', lines: [manifest.version] });
  expectRefusal(await runCli([...words, '--nonesuch']), /no option --nonesuch/);
});

test("every command is shown in the manual, and the manual's examples are good usage", () => {
  const examples = [...MANUAL.matchAll(/^```(?:sh|console)\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.split('\n'))
    .filter((line) => /(^| )(doorbell|npm start --) /.test(line));
  expect(examples.map(commandOf)).toContain('doorbell drill');
  expect(COMMANDS.map(fullName).filter((name) => !MANUAL.includes(name))).toEqual([]);
});

test('the manual and the help name the same options', () => {
  const OTHER_PROGRAMS = /\b(npm (run|install)|docker run)\b[^`\n]*|--ignore-scripts|--silent/g;
  const inManual = new Set(optionsIn(MANUAL.replace(OTHER_PROGRAMS, '')));
  expect(inManual).toEqual(new Set(COMMANDS.flatMap((command) => optionsIn(command.helpInformation()))));
});

test.each(COMMANDS.map((command) => [fullName(command), command]))(
  'the synopsis of %s has only its own options',
  (name, command) => {
    const synopsis = new RegExp(`^\\| \`${name}( [^a-z].*?)?\` \\|`, 'm').exec(PAGES.get('docs/command-line.md'));
    expect(optionsIn(command.helpInformation())).toEqual(expect.arrayContaining(optionsIn(synopsis[0])));
  },
);
