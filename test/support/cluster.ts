import { Cluster, type ServerSettings } from '../../electron/tools/lab/cluster.ts';
import { onTestFinished } from './current-test.ts';

function removedAfterTest(cluster: Cluster) {
  onTestFinished(() => cluster.remove());
  return cluster;
}

/** A cluster that this test may stop, restart or configure. */
export async function privateCluster(settings?: ServerSettings) {
  return removedAfterTest(await Cluster.create(settings));
}

export async function standbyOf(cluster: Cluster) {
  return removedAfterTest(await cluster.standby());
}
