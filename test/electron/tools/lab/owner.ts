// A process that owns a cluster until its input ends.
import { Cluster } from '../../../../electron/tools/lab/cluster.ts';

const cluster = await Cluster.create();
console.log(JSON.stringify({ folder: cluster.folder, target: cluster.target() }));
process.stdin.resume();
