// Prints the closing line. A file that did not load, a failed check and any skip but one each count as a failure.
import { readFileSync } from 'node:fs';

/** It needs Electron's binary and a display. */
const MAY_SKIP = '/test/electron/hosts/desktop/smoke.test.ts';

const [resultsFile, testExitCode, ...failures] = process.argv.slice(2);
const { testResults } = JSON.parse(readFileSync(resultsFile, 'utf8') || '{"testResults":[]}');

let passed = 0;
let skipped = 0;
let testsFailed = false;
for (const file of testResults) {
  const unpassed = file.assertionResults.filter(({ status }) => status !== 'passed');
  passed += file.assertionResults.length - unpassed.length;
  const excused = file.name.endsWith(MAY_SKIP) && file.status !== 'failed' && unpassed.length === 1;
  if (excused && unpassed[0].status === 'skipped') skipped++;
  else failures.push(...unpassed.map(({ fullName, status }) => `${fullName} (${status})`));
  if (file.status === 'failed' && unpassed.length === 0) failures.push(file.name);
  testsFailed ||= file.status === 'failed';
}
if (!testsFailed && (testExitCode !== '0' || passed === 0)) failures.push('npm test');

for (const failure of failures) console.log(`FAILED: ${failure}`);
console.log(`${passed} passed, ${failures.length} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`);
process.exitCode = failures.length === 0 ? 0 : 1;
