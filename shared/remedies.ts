// SQL that people will paste. It is held to the same standard as a step: it sends no payload that could break a worker.
import { fires, type Trigger } from './evidence/table-survey.ts';
import type { Profile } from './profiles/profile.ts';
import { quoteName, quoteTable, quoteText } from './quote.ts';
import type { Wording } from './wording.ts';

/** How a queue's workers can be woken without harm. */
export type SafeRing =
  | {
      channels: readonly string[];
      table: Profile['table'];
      key: Profile['key'];
      /** A fixed text, or the job's value in a column. `untried`: nothing is seen to ring, so no payload is in use. */
      payload: { text: string; untried?: true } | { column: string };
    }
  | { advice: string };

export interface RingEvidence {
  /** The table's triggers. Without them, nothing shows what a hand-made queue's workers expect. */
  triggers?: readonly Trigger[] | null;
  channels?: readonly string[];
  /** Whether the hints that were heard had an empty payload. Absent when there were none. */
  heard?: 'empty' | 'text';
}

const LITERAL = /^'((?:[^']|'')*)'(?:\s*::\s*text)?$/i;
const COLUMN = /^new\s*\.\s*(?:"([^"]+)"|(\w+))(?:\s*::\s*text)?$/i;

export function safeRing(profile: Profile | null, evidence: RingEvidence = {}): SafeRing {
  const channels = evidence.channels ?? profile?.channels ?? [];
  const payload = profile && channels.length > 0 ? safePayload(profile, channels, evidence) : null;
  if (profile && payload)
    return { channels: profile.ring ? profile.channels : channels, table: profile.table, key: profile.key, payload };
  if (!profile?.library) {
    return {
      advice:
        channels.length === 0
          ? "Name the workers' channel with --channel to get the SQL that rings it."
          : 'Wake the workers as a new job does: enqueue one. They may parse payloads, so a NOTIFY by hand could break them.',
    };
  }
  const { library, actions, promise } = profile;
  if (promise.on.length === 0)
    return { advice: `${library.title} uses no NOTIFY: a running worker polls for the job.` };
  const call = actions.insert && 'advice' in actions.insert ? ` ${actions.insert.advice}` : '';
  return {
    advice: `Send ${library.title} no NOTIFY by hand: its workers expect their own payload. A new job wakes them.${call}`,
  };
}

function safePayload(profile: Profile, channels: readonly string[], { triggers, heard }: RingEvidence) {
  if (profile.ring) return { text: profile.ring.payload };
  if (profile.library || profile.payloadField) return null;
  if (profile.payload === 'id') return { column: profile.key.column };
  if (!triggers) return null;
  const ringing = triggers.filter(({ rings }) => rings.length > 0);
  const sent = (ringing.some(fires) ? ringing.filter(fires) : ringing)
    .flatMap(({ rings }) => rings)
    .filter(({ channel }) => channel === null || channels.includes(channel))
    .map(({ payload }) => payload.trim());
  const [sql, ...others] = new Set(sent);
  if (sql === undefined) return heard === 'text' ? null : { text: '', ...(!heard && { untried: true as const }) };
  if (others.length > 0) return null;
  const [, text] = LITERAL.exec(sql) ?? [];
  if (text !== undefined) return { text: text.replaceAll("''", "'") };
  const [, quoted, bare] = COLUMN.exec(sql) ?? [];
  const column = quoted ?? bare?.toLowerCase();
  return column === undefined ? null : { column };
}

/** A line break in a name would end the comment, and the rest would run. */
export function comment(text: string): string {
  return `-- ${text.replace(/[\r\n]+/g, ' ')}`;
}

/** `total` is the number of jobs, where the list has been cut. */
export function ringNow(ring: SafeRing, jobs: readonly string[], w: Wording, total = jobs.length): string {
  if ('advice' in ring) return comment(ring.advice);
  const { channels, payload, table, key } = ring;
  const each = (rest: string) => channels.map((name) => `SELECT pg_notify(${channelText(name, w)}, ${rest};`);
  if ('text' in payload) return [...caution(ring), ...each(`${payloadText(payload.text, w)})`)].join('\n');
  if (jobs.length === 0) return comment(`NOTIFY the workers' channel with each job's ${payload.column}.`);
  const rows = `SELECT DISTINCT j.${quoteName(payload.column)}::text AS payload FROM ${quoteTable(table)} j`;
  return [
    ...(total > jobs.length ? [comment(`For the first ${jobs.length} of ${total} jobs.`)] : []),
    ...each(`payload) FROM (${rows} WHERE ${amongJobs(key, jobs, w)}) waiting`),
  ].join('\n');
}

/** A condition on the row `j`. */
export function amongJobs(key: Profile['key'], jobs: readonly string[], w: Wording): string {
  return `j.${quoteName(key.column)} IN (${jobs.map((id) => quoteText(w.job(id))).join(', ')})`;
}

/** A trigger that rings for new rows, or with `when` for the updates that meet it. Null where no payload is safe. */
export function createTrigger(ring: SafeRing, when: string | null, w: Wording): string | null {
  if ('advice' in ring) return null;
  const { channels, payload, table } = ring;
  const name = quoteTable({ ...table, name: `doorbell_ring_${table.name}` });
  const sent = 'text' in payload ? payloadText(payload.text, w) : `NEW.${quoteName(payload.column)}::text`;
  const body = `BEGIN ${channels.map((each) => `PERFORM pg_notify(${channelText(each, w)}, ${sent});`).join(' ')} RETURN NULL; END`;
  const event = when === null ? 'INSERT' : 'UPDATE';
  return [
    ...caution(ring),
    withLockTimeout([
      `CREATE OR REPLACE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql`,
      `  AS ${body.includes('$') ? quoteText(body) : `$$ ${body} $$`};`,
      `CREATE TRIGGER doorbell_ring_on_${event.toLowerCase()} AFTER ${event} ON ${quoteTable(table)} FOR EACH ROW`,
      `  ${when === null ? '' : `WHEN (${when}) `}EXECUTE FUNCTION ${name}();`,
    ]),
  ].join('\n');
}

/** DDL that waits for its lock makes every claim wait behind it. */
export function withLockTimeout(statements: readonly string[]): string {
  return ["BEGIN; SET LOCAL lock_timeout = '2s';", ...statements, 'COMMIT;'].join('\n');
}

function caution({ payload }: Exclude<SafeRing, { advice: string }>): string[] {
  return 'untried' in payload
    ? [comment('The payload is empty. If your workers read it, put in what they expect.')]
    : [];
}

const channelText = (name: string, w: Wording) => quoteText(w.name('channel', name));
const payloadText = (text: string, w: Wording) => quoteText(text && w.name('value', text));
