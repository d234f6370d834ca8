// Prints the closing line. A skipped test, a file that did not load and a failed check each count as a failure.
import { readFileSync } from 'node:fs';

const [resultsFile, testExitCode, ...failures] = process.argv.slice(2);
const { testResults } = JSON.parse(readFileSync(resultsFile, 'utf8') || '{"testResults":[]}');

let passed = 0;
let testsFailed = false;
for (const file of testResults) {
  const unpassed = file.assertionResults.filter(({ status }) => status !== 'passed');
  passed += file.assertionResults.length - unpassed.length;
  failures.push(...unpassed.map(({ fullName, status }) => `${fullName} (${status})`));
  if (file.status === 'failed' && unpassed.length === 0) failures.push(file.name);
  testsFailed ||= file.status === 'failed';
}
if (!testsFailed && (testExitCode !== '0' || passed === 0)) failures.push('npm test');

for (const failure of failures) console.log(`FAILED: ${failure}`);
console.log(`${passed} passed, ${failures.length} failed`);
process.exitCode = failures.length === 0 ? 0 : 1;
