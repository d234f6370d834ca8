import { toCheck } from '../../../../shared/diagnosis/describe.ts';
import { describeCause } from '../../../../shared/waits/describe.ts';
import { gateDetail } from '../../../../shared/why/gates.ts';
import { describeWhy } from '../../../../shared/why/judge.ts';
import type { Why } from '../../../../shared/why/why.ts';
import { PLAIN_WORDING } from '../../../../shared/wording.ts';
import { labelled, statusLabel, troubleLines, wrapped } from './check-lines.ts';
import type { Paint } from './colour.ts';
import { printable } from './printable.ts';

export function whyReport(why: Why, paint: Paint): string[] {
  const { state, next, wait, gates, findings } = why;
  const { summary, evidence, remedy } = describeWhy(why, PLAIN_WORDING);
  const width = Math.max(...gates.map(({ name }) => name.length));
  const gateLines = gatesInWords(gates).map(
    ({ name, status, detail }) => `${statusLabel(status, paint)}  ${printable(`${name.padEnd(width)}  ${detail}`)}`,
  );
  const cause = wait?.cause;
  // The check of a held job or a faulty set-up has the details and the remedy. Any other cause has just been given.
  const checks = findings.flatMap((finding) =>
    finding.facts === undefined ? [] : toCheck({ ...finding, incident: null }),
  );
  return [
    ...wrapped(summary).map((line) => paint('bold', printable(line))),
    '',
    ...labelled('cause', cause ? [cause.code === 'unknown' ? 'unknown' : `${cause.code} (${cause.basis})`] : [], paint),
    ...labelled('evidence', evidence, paint),
    ...labelled('remedy', remedy ? [remedy] : [], paint),
    ...labelled('state', [state], paint),
    ...labelled('next', [next], paint),
    ...checks.flatMap((finding) => ['', ...troubleLines(finding, paint)]),
    ...(state === 'done' ? [] : ['', ...gateLines]),
  ];
}

function gatesInWords(gates: Why['gates']) {
  return gates.map((gate) => ({ name: gate.name, status: gate.status, detail: gateDetail(gate, PLAIN_WORDING) }));
}

export function whyJson(why: Why) {
  const { id, state, next, wait, gates, holder, findings } = why;
  const { summary: reason, evidence, remedy } = describeWhy(why, PLAIN_WORDING);
  const cause = wait?.cause && {
    code: wait.cause.code,
    basis: wait.cause.basis,
    summary: describeCause({ ...wait, cause: wait.cause }, PLAIN_WORDING),
    evidence,
    remedy,
  };
  const steps = Object.entries(why.story ?? {}).map(([step, at]) => [step, typeof at === 'number' ? new Date(at) : at]);
  return {
    id,
    state,
    next,
    reason,
    queue: wait?.queue ?? why.times?.queue ?? null,
    waitMs: wait && Math.round(wait.waitMs),
    cause: cause ?? null,
    gates: gatesInWords(gates),
    holder,
    findings: findings.map((finding) => toCheck(finding)),
    story: why.story && Object.fromEntries(steps),
  };
}
