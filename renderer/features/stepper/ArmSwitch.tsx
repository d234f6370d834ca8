import './stepper.css';
import { Lock, LockOpen } from 'lucide-react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { useSessionState } from '../../store/session.ts';
import { Switch } from '../../ui/Switch.tsx';
import { useStepper } from './store.ts';

const READ_ONLY = 'Doorbell writes no row, takes no row lock and rings none of your channels.';

export function whyUnarmed({ info }: Frame): string {
  return info.passive
    ? 'A passive session cannot be armed. Connect again without Passive to take steps.'
    : 'Steps need writes armed: press Arm writes below, or use the switch in the status strip.';
}

export function ArmSwitch({ frame }: { frame: Frame }) {
  const { arm } = useStepper();
  const armed = useSessionState((state) => state.stepper?.state.armed ?? false);
  if (frame.info.passive) {
    return (
      <span className="word muted push" title={READ_ONLY}>
        <Lock />
        read-only, passive
      </span>
    );
  }
  return (
    <Switch
      className="arm-switch push"
      aria-label="Arm writes"
      on={armed}
      title={
        armed
          ? `Your steps write to ${frame.info.database}. Turning this off rolls back every open transaction.`
          : `${READ_ONLY} Turn this on to take steps by hand.`
      }
      onClick={() => arm(!armed)}
    >
      {armed ? <LockOpen /> : <Lock />}
      {armed ? 'writes armed' : 'read-only'}
    </Switch>
  );
}
