import { resolve } from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../../shared/user-error.ts';
import { refuseExisting } from '../../engine/recording/file.ts';

export interface RecordFlags {
  record?: string;
  recordValues?: boolean;
}

export function addRecordOptions(command: Command): Command {
  return command
    .option('--record <FILE>', 'write the evidence to a new file, for replay and report')
    .option('--record-values', 'let the recording hold payloads and job values');
}

export async function recordingOf({ record, recordValues = false }: RecordFlags) {
  if (record === undefined && !recordValues) return undefined;
  if (!record) throw new UserError('A recording needs a file; add --record FILE.');
  await refuseExisting(record);
  return { path: resolve(record), values: recordValues };
}
