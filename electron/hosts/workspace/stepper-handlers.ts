import type { Input } from '../../../shared/contract/requests.ts';
import type { Workspace } from './workspace.ts';

export function stepperHandlers(workspace: Workspace) {
  const stepperOf = (sessionId: string) => workspace.tab(sessionId).session.stepper;
  return {
    'stepper.arm': ({ sessionId, armed, typedName }: Input<'stepper.arm'>) =>
      workspace.arm(sessionId, armed, typedName),
    'stepper.run': async ({ sessionId, step }: Input<'stepper.run'>) => {
      // The database may have been marked as production since it was armed.
      if (step.step === 'break') await workspace.saved.guardProduction(workspace.tab(sessionId));
      return stepperOf(sessionId).run(step, { ask: true });
    },
    'stepper.preview': ({ sessionId, step }: Input<'stepper.preview'>) => stepperOf(sessionId).preview(step),
    'stepper.columns': ({ sessionId }: Input<'stepper.columns'>) => stepperOf(sessionId).columns(),
    'stepper.ownSql': ({ sessionId, ...own }: Input<'stepper.ownSql'>) => {
      stepperOf(sessionId).setOwnSql(own);
    },
    'bulk.plan': ({ sessionId, ...request }: Input<'bulk.plan'>) => stepperOf(sessionId).bulk.plan(request),
    'bulk.run': ({ sessionId, planId }: Input<'bulk.run'>) => stepperOf(sessionId).bulk.run(planId),
    'bulk.stop': ({ sessionId }: Input<'bulk.stop'>) => stepperOf(sessionId).bulk.stop(),
  };
}
