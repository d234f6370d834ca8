// One study of a hand-made table: its catalog entries and a sample, in two round trips.
import type { Corrections } from '../../../shared/contract/discovery.ts';
import { codeOf, SQLSTATE } from '../postgres/errors.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { TableName } from '../profiles/find-table.ts';
import { type Interpretation, interpret, namedColumns } from './interpret.ts';
import { type Claim, claimIn } from './sql-terms.ts';
import type { Move } from './status-meanings.ts';
import { mergeSamples, NO_SAMPLE, readSample, type Sample } from './table-sample.ts';
import { readShape, type TableShape } from './table-shape.ts';
import { readZone } from './time-zone.ts';

export interface TableAnalysis extends Interpretation {
  shape: TableShape;
  sample: Sample;
  claims: Claim[];
  /** The table was locked or too slow, so this rests on the catalog alone. */
  provisional: boolean;
}

export interface AnalysisOptions {
  corrections?: Corrections;
  /** What an earlier study of the same columns saw stays known. */
  before?: TableAnalysis;
  moves?: Move[];
  /** Rows to add to the sample. */
  ids?: readonly string[];
}

const MOST_CLAIMS = 20;

export async function analyseTable(
  query: QueryConnection,
  table: TableName,
  options: AnalysisOptions = {},
): Promise<TableAnalysis> {
  const { corrections = {}, before, moves = [], ids = [] } = options;
  let shape: TableShape | undefined;
  let sample: Sample | undefined;
  try {
    shape = await readShape(query, table);
    const { columns, profileKey } = namedColumns(shape, corrections);
    sample = await readSample(query, shape, columns, profileKey, ids);
  } catch (error) {
    // A locked table is when Doorbell is needed most. What the catalog leaves open is unknown until the lock is gone.
    const isBusy = codeOf(error) === SQLSTATE.lockNotAvailable || codeOf(error) === SQLSTATE.queryCanceled;
    if (before || !isBusy) throw error;
    shape ??= await readShape(query, table, false);
  }
  const seen = shape.server.statements
    .flatMap((text) => text.split(/;\s*$/m))
    .flatMap((statement) => claimIn(statement, table.name) ?? []);
  const claims = [
    ...new Map([...(before?.claims ?? []), ...seen].map((claim) => [JSON.stringify(claim), claim])).values(),
  ];
  const evidence = {
    shape,
    sample: mergeSamples(before?.sample ?? NO_SAMPLE, sample ?? NO_SAMPLE),
    claims: claims.slice(0, MOST_CLAIMS),
  };
  const { roles, statuses, reasons } = interpret({ ...evidence, moves, corrections });
  const zone = readZone({
    ...evidence,
    before: before && { sample: before.sample, zone: before.roles.zone },
    stated: corrections.timeZone ?? undefined,
  });
  if (zone)
    reasons.push({
      part: 'timeZone',
      guess: zone.or ? `${zone.name} or ${zone.or}` : zone.name,
      reason: zone.reason as string,
    });
  return { ...evidence, roles: { ...roles, zone }, statuses, reasons, provisional: !sample };
}
