import type { Input } from '../../../shared/contract/requests.ts';
import type { Session } from '../../engine/session/session.ts';

export function stepperHandlers(sessionOf: (sessionId: string) => Session) {
  return {
    'stepper.run': ({ sessionId, step }: Input<'stepper.run'>) => sessionOf(sessionId).stepper.run(step, { ask: true }),
    'stepper.preview': ({ sessionId, step }: Input<'stepper.preview'>) => sessionOf(sessionId).stepper.preview(step),
    'stepper.columns': ({ sessionId }: Input<'stepper.columns'>) => sessionOf(sessionId).stepper.columns(),
    'stepper.ownSql': ({ sessionId, ...own }: Input<'stepper.ownSql'>) => {
      sessionOf(sessionId).stepper.setOwnSql(own);
    },
  };
}
