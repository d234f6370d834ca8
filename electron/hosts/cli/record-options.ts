import { join, resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../../shared/user-error.ts';
import { isFolder, refuseExisting } from '../../engine/recording/file.ts';

export interface RecordFlags {
  record?: string;
  recordValues?: boolean;
}

export function addRecordOptions(command: Command): Command {
  return command
    .option('--record <FILE|FOLDER>', 'write the evidence to a new file (.gz compresses), or to one a day in a folder')
    .option('--record-values', 'let the recording hold payloads and job values');
}

export async function recordingOf({ record, recordValues = false }: RecordFlags) {
  if (record === undefined && !recordValues) return undefined;
  if (!record) throw new UserError('A recording needs a file; add --record FILE.');
  if (await isFolder(record)) return { path: join(resolve(record), sep), values: recordValues };
  await refuseExisting(record);
  return { path: resolve(record), values: recordValues };
}
