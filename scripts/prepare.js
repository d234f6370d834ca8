// npm runs this after installing a checkout's packages, before packing, and in its clone of a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env, execPath } = process;
const node = (...args) => execFileSync(execPath, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
const npm = (...args) => node(env.npm_execpath, ...args).trim();

// For `npm install -g git+URL`, npm up to 11 passes -g on to the install in its clone (npm/cli#8440). That leaves the
// clone without its packages, and links it, though it is about to be deleted, where the built package belongs.
if (env._PACOTE_NO_PREPARE_ && !existsSync('node_modules')) {
  const destination = join(npm('root', '--global'), JSON.parse(readFileSync('package.json', 'utf8')).name);
  if (existsSync(destination) && realpathSync(destination) === realpathSync('.')) {
    unlinkSync(destination);
    mkdirSync(destination);
  }
  const here = ['--global=false', '--location=project', '--prefix=.'];
  npm('ci', ...here, '--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund');
}

node('scripts/build.js', '--prune');
