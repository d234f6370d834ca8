import type { DefinitionInput } from '../definition.ts';
import { graphileWorker } from './graphile-worker.ts';
import { pgBoss } from './pg-boss.ts';
import { pgmq } from './pgmq.ts';

export const LIBRARIES: DefinitionInput[] = [
  graphileWorker,
  pgBoss,
  pgmq,
  // end of list
];
