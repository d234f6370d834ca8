import type { Casebook } from '../casebook.ts';
import type { SessionInfo } from '../contract/frame.ts';
import { count, duration, moment } from '../findings/wording.ts';
import { cautionsOf, tableLabel } from '../profiles/profile.ts';
import { type Block, heading, note, paragraph } from './document.ts';
import { findingsPart, type Material } from './findings-part.ts';
import { toHtml } from './html.ts';
import { toMarkdown } from './markdown.ts';
import { REVEALS, Redactor, type Reveal } from './redactor.ts';
import { timelinePart } from './timeline-part.ts';

export type { Reveal };
export type ReportFormat = 'html' | 'markdown';

export interface ReportSource {
  casebook: Casebook;
  info: SessionInfo;
  endedAt: number;
  /** What the evidence lacks, such as the end of a recording that was cut off. */
  notice?: string | null;
  /** False for a recording made without payloads and job values, which has none to reveal. */
  values?: boolean;
}

const KINDS = {
  values: 'payloads and job values',
  identities: 'hosts, roles, databases and application names',
  errors: 'error text',
};

export function buildReport(source: ReportSource, options: { format: ReportFormat; reveal?: Reveal }): string {
  const { casebook, info, endedAt, notice, values = true } = source;
  const reveal = { ...options.reveal, values: values && options.reveal?.values };
  const material = { casebook, reveal, redactor: new Redactor(casebook.mentions, info, reveal) };
  const from = Math.min(endedAt, casebook.beganAt ?? endedAt);
  const found = count(casebook.diagnosis.findings.list.length, 'finding');
  const { profile } = casebook.ledger;
  const listed = (lead: string, shown: boolean) => {
    const kinds = REVEALS.filter((kind) => Boolean(reveal[kind]) === shown).map((kind) => KINDS[kind]);
    return kinds.length > 0 ? [note(`${lead}: ${kinds.join('; ')}.`)] : [];
  };
  const blocks = [
    heading(1, `Doorbell report${profile ? `: ${material.redactor.sentence(tableLabel(profile))}` : ''}`),
    paragraph(`${found} in ${duration(endedAt - from)}, from ${moment(from)} to ${moment(endedAt)}.`),
    ...(notice ? [paragraph(notice)] : []),
    ...listed('Redacted', false),
    ...listed('Not redacted', true),
    ...findingsPart(material),
    ...timelinePart(material, { from, to: endedAt }),
    ...setUp(info, material),
  ];
  return options.format === 'html' ? toHtml(blocks) : toMarkdown(blocks);
}

function setUp(info: SessionInfo, { casebook: { ledger, diagnosis }, redactor }: Material): Block[] {
  const { profile, listener, inspection } = ledger;
  const withError = (state: string, error: string | null) => (error ? `${state}: ${redactor.error(error)}` : state);
  const { failure, seesAll, sampledAt } = diagnosis.workers;
  const others = seesAll ? 'all visible' : "other roles' are hidden";
  const facts: [string, string][] = [
    ['Server', `PostgreSQL ${info.serverVersion} at ${redactor.identity('host', info.address)}`],
    [
      'Connected',
      `to ${redactor.identity('database', info.database)} as ${redactor.identity('role', info.role)}${info.passive ? ', passively' : ''}`,
    ],
    ['Profile', profile ? redactor.sentence([profile.name, ...cautionsOf(profile)].join('; ')) : 'none'],
    ['Channels', redactor.sentence(listener.channels.join(', ')) || 'none'],
    ['Listener at the end', withError(listener.phase, listener.reason)],
    ['Last inspection', withError(inspection?.disposition ?? 'none', inspection?.reason ?? null)],
    ['Other connections', withError(failure || sampledAt === null ? 'not listed' : others, failure)],
  ];
  return [heading(2, 'Set-up'), { type: 'facts', facts }];
}
