import type { DefinitionInput } from '../definition.ts';
import { goodJob } from './good-job.ts';
import { graphileWorker } from './graphile-worker.ts';
import { oban } from './oban.ts';
import { pgBoss } from './pg-boss.ts';
import { pgmq } from './pgmq.ts';
import { pgqueuer } from './pgqueuer.ts';
import { procrastinate } from './procrastinate.ts';
import { que } from './que.ts';
import { queueClassic } from './queue-classic.ts';
import { river } from './river.ts';
import { solidQueue } from './solid-queue.ts';

export const LIBRARIES: DefinitionInput[] = [
  graphileWorker,
  pgBoss,
  pgmq,
  river,
  oban,
  goodJob,
  que,
  procrastinate,
  pgqueuer,
  solidQueue,
  queueClassic,
];
