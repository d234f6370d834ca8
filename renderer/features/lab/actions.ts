import type { LabAction, LabStatus } from '../../../shared/contract/lab.ts';

export const ACTION_LABELS: Record<LabAction, string> = {
  enqueue: 'Enqueue',
  'enqueue-three': 'Three under one hint',
  'roll-back': 'Roll back',
  'enqueue-silently': 'Enqueue without ringing',
  ring: 'Ring without a job',
  'cut-listener': 'Cut the listener',
  'restore-listener': 'Restore the listener',
  'start-worker': 'Start the worker',
  'stop-worker': 'Stop the worker',
  'cut-worker': 'Cut the worker off',
  'restore-worker': 'Restore the worker',
  'worker-forgets': 'Forget to rescan',
  'worker-rescans': 'Rescan on reconnect',
  'start-busy-queue': 'Start a busy queue',
  'stop-busy-queue': 'Stop the busy queue',
  'start-tapped-worker': 'Start a worker behind a tap',
  'stop-tapped-worker': 'Stop the worker behind the tap',
};

export function actionGroups({ listenerCut, worker, busyQueue }: LabStatus): { title: string; actions: LabAction[] }[] {
  return [
    { title: 'Producer', actions: ['enqueue', 'enqueue-three', 'roll-back', 'enqueue-silently', 'ring'] },
    { title: 'Doorbell', actions: [listenerCut ? 'restore-listener' : 'cut-listener'] },
    {
      title: 'Worker',
      actions: [
        worker.state === 'stopped' ? 'start-worker' : 'stop-worker',
        worker.forgetsToRescan ? 'worker-rescans' : 'worker-forgets',
        worker.cut ? 'restore-worker' : 'cut-worker',
      ],
    },
    { title: 'Traffic', actions: [busyQueue ? 'stop-busy-queue' : 'start-busy-queue'] },
  ];
}
