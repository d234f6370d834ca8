import type { Input } from '../../../shared/contract/requests.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Workspace } from './workspace.ts';

export function stepperHandlers(workspace: Workspace) {
  const stepperOf = (sessionId: string) => workspace.tab(sessionId).stepper;
  return {
    'stepper.arm': ({ sessionId, armed, typedName }: Input<'stepper.arm'>) =>
      workspace.arm(sessionId, armed, typedName),
    'stepper.run': async ({ sessionId, step }: Input<'stepper.run'>) => {
      // The database may have been marked as production since it was armed.
      if (step.step === 'break') await workspace.checkProduction(sessionId);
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

/** Faults need no arming: they touch only the connections that the user pointed at the tap. */
export function tapHandlers(workspace: Workspace) {
  function tapOf(sessionId: string) {
    const { tap } = workspace.tab(sessionId);
    if (!tap) throw new UserError('No worker of yours can log in to the lab; connect to your own database to tap it.');
    return tap;
  }
  return {
    'tap.start': ({ sessionId, ...options }: Input<'tap.start'>) => tapOf(sessionId).start(options),
    'tap.stop': ({ sessionId }: Input<'tap.stop'>) => tapOf(sessionId).stop(),
    'tap.fault': ({ sessionId, fault, link }: Input<'tap.fault'>) => tapOf(sessionId).fault(fault, link),
    'tap.dismiss': ({ sessionId, reason }: Input<'tap.dismiss'>) => tapOf(sessionId).dismiss(reason),
  };
}

export function labHandlers(workspace: Workspace) {
  return {
    'lab.open': async () => ({ sessionId: await workspace.openLab() }),
    'lab.act': async ({ sessionId, action }: Input<'lab.act'>) => {
      const { lab } = workspace.tab(sessionId);
      if (!lab) throw new UserError("Lab controls act only on the lab's own database; open the lab to use them.");
      await lab.act(action);
    },
  };
}

export function scenarioHandlers(workspace: Workspace) {
  function scenariosOf(sessionId: string) {
    const { lab } = workspace.tab(sessionId);
    if (!lab) throw new UserError("Scenarios run only on the lab's own database; open the lab to use them.");
    return lab.scenarios;
  }
  return {
    'scenario.state': ({ sessionId }: Input<'scenario.state'>) => scenariosOf(sessionId).state,
    'scenario.open': ({ sessionId, name }: Input<'scenario.open'>) => scenariosOf(sessionId).open(name),
    'scenario.act': ({ sessionId, action }: Input<'scenario.act'>) => scenariosOf(sessionId)[action](),
    'scenario.measure': async ({ sessionId, names }: Input<'scenario.measure'>) => {
      await scenariosOf(sessionId).measure(names);
    },
  };
}
