import type { Casebook } from '../casebook.ts';
import type { Finding } from '../findings/findings-log.ts';
import { count, moment } from '../findings/wording.ts';
import type { RowEntry } from '../ledger/entries.ts';
import { type Block, heading, note, paragraph, section } from './document.ts';
import type { Redactor, Reveal } from './redactor.ts';

const SHOWN_JOBS = 10;
const SHOWN_EVIDENCE = 12;
const LONGEST_REMEDY = 4_000;

export interface Material {
  casebook: Casebook;
  redactor: Redactor;
  reveal: Reveal;
}

export function findingsPart(material: Material): Block[] {
  const { findings, workers } = material.casebook.diagnosis;
  const none =
    workers.sampledAt === null
      ? 'No check could run: the connections to the database were never listed.'
      : 'Nothing was found in this period. That does not show that the queue is healthy at other times.';
  const blocks = findings.list.flatMap((finding) => findingBlocks(finding, material));
  return [
    heading(2, 'Findings'),
    ...(blocks.length > 0 ? blocks : [paragraph(none)]),
    ...blindSpots(material.casebook).map(note),
  ];
}

/** What kept the rules from seeing. Without it, a report with no findings would read as an all-clear. */
function blindSpots({ ledger, diagnosis: { workers } }: Casebook): string[] {
  const disposition = ledger.inspection?.disposition;
  const unread = disposition !== 'complete' && disposition !== 'partial';
  return [
    !ledger.profile && 'No table was watched, so no job was checked.',
    ledger.profile && unread && 'At the end the table could not be read, so its jobs could not be checked.',
    ledger.rowSecurity && 'Row security may have hidden jobs from Doorbell.',
    workers.hidden.length > 0 && "Doorbell could not see some connections' statements, and so may have missed workers.",
  ].filter((spot) => typeof spot === 'string');
}

function findingBlocks(finding: Finding, material: Material): Block[] {
  const { code, status, basis, summary, evidence, remedy, jobs, firstAt, lastAt, occurrences, active } = finding;
  const { redactor, casebook } = material;
  const blocks: Block[] = [
    heading(3, redactor.sentence(summary)),
    {
      type: 'facts',
      facts: [
        [
          'Finding',
          `${code} (${status === 'fail' ? 'failure' : 'warning'}), ${active ? 'still holding at' : 'over by'} the end`,
        ],
        ['Basis', basis],
        ['Seen', `${count(occurrences, 'time')}, from ${moment(firstAt)} to ${moment(lastAt)}`],
      ],
    },
  ];
  if (evidence.length > 0) {
    const items = evidence.slice(0, SHOWN_EVIDENCE).map((line) => redactor.sentence(line));
    if (evidence.length > items.length) items.push(`And ${count(evidence.length - items.length, 'more line')}.`);
    blocks.push(heading(4, 'Evidence'), { type: 'list', items });
  }
  const shown = jobs.slice(0, SHOWN_JOBS).map((id) => casebook.ledger.rows.get(id) ?? id);
  blocks.push(...jobsSection(heading(4, 'Jobs'), shown, jobs.length, material));
  if (remedy === null) return blocks;
  // SQL that is cut short may still run, and do something else.
  const cure: Block =
    remedy.length > LONGEST_REMEDY
      ? note('It is too long for a report; see it in Doorbell.')
      : { type: 'code', text: redactor.sentence(remedy) };
  return [...blocks, heading(4, 'Remedy'), cure];
}

/** A bare id stands for a job that the ledger has dropped. */
export function jobsSection(title: Block, jobs: (RowEntry | string)[], total: number, material: Material): Block[] {
  const { redactor, reveal } = material;
  const columns = ['Job', 'Found', 'Last state', "Doorbell's listener", ...(reveal.values ? ['Value'] : [])];
  const rows = jobs.map((job) => {
    if (typeof job === 'string') return columns.map((_, index) => [job, 'no longer held'][index] ?? '');
    const { id, foundAt, fact, verdict } = job;
    const wake = verdict ? `${verdict.wake} (${verdict.basis}): ${redactor.sentence(verdict.reason)}` : 'no verdict';
    return [id, moment(foundAt), fact.state, wake, ...(reveal.values ? [fact.preview ?? ''] : [])];
  });
  return section(title, columns, rows, total);
}
