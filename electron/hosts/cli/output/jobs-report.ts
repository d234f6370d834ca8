import type { Job } from '../../../../shared/contract/browse.ts';
import type { ExportFormat } from '../../../../shared/view/job-export.ts';
import type { RowState } from '../../../../shared/vocabulary.ts';
import { formatDuration } from '../../../../shared/wording.ts';
import type { Colour, Paint } from './colour.ts';
import { printable } from './printable.ts';

const COLUMNS: Record<string, (job: Job) => string | null> = {
  ID: ({ id }) => id,
  STATE: ({ state, status }) => (state === 'unknown' && status !== null ? `${state} (${status})` : state),
  QUEUE: ({ queue }) => queue,
  TASK: ({ task }) => task,
  ATTEMPTS: ({ attempts }) => attempts,
  CREATED: ({ createdAt }) => toSecond(createdAt),
  DUE: ({ dueAt }) => toSecond(dueAt),
  WAIT: ({ waitMs }) => (waitMs === null ? null : formatDuration(waitMs)),
  VALUE: ({ value }) => value,
};
const COLOURS: Partial<Record<RowState, Colour>> = {
  ready: 'green',
  running: 'cyan',
  failed: 'red',
  unknown: 'yellow',
};
/** A longer cell pushes only its own line out. */
const WIDEST = 40;

/** A column that is empty in a whole batch is left out, and the heading is repeated when the columns change. */
export async function* jobTable(batches: AsyncIterable<Job[]>, paint: Paint): AsyncGenerator<string> {
  const widths = new Map<string, number>();
  let heading = '';
  for await (const jobs of batches) {
    const rows = jobs.map(
      (job) => new Map(Object.entries(COLUMNS).map(([name, of]) => [name, printable(of(job) ?? '')])),
    );
    for (const [name, cell] of rows.flatMap((row) => [...row])) {
      if (cell) widths.set(name, Math.min(WIDEST, Math.max(widths.get(name) ?? name.length, cell.length)));
    }
    const names = Object.keys(COLUMNS).filter((name) => widths.has(name));
    const pad = (name: string, cell = name) => (name === names.at(-1) ? cell : cell.padEnd(widths.get(name) ?? 0));
    const lines = jobs.flatMap(({ state, error }, index) => [
      names
        .map((name) => paint((name === 'STATE' && COLOURS[state]) || 'plain', pad(name, rows[index]?.get(name))))
        .join('  '),
      ...(error ? [paint('dim', `  error: ${printable(error)}`)] : []),
    ]);
    const earlier = heading;
    heading = names.map((name) => pad(name)).join('  ');
    if (heading !== earlier) lines.unshift(paint('bold', heading));
    yield lines.map((line) => `${line.trimEnd()}\n`).join('');
  }
}

function toSecond(time: string | null): string | null {
  return time?.replace(/\.\d+Z$/, 'Z') ?? null;
}

/** JSON keeps its value when control characters are escaped. CSV does not, so it is escaped only for a terminal. */
export function safeExport(text: string, format: ExportFormat, isTerminal: boolean): string {
  if (format === 'json') return text.replace(/\r/g, ' ').replace(/[^\t\n]+/g, printable);
  return isTerminal ? text.split(/\r?\n/).map(printable).join('\n') : text;
}
