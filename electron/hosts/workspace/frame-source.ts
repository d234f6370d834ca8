import type { Frame } from '../../../shared/contract/frame.ts';
import type { TapView } from '../../../shared/contract/tap.ts';
import type { Change } from '../../../shared/findings/finding.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { listenSql } from '../../engine/listener/listener.ts';
import type { Session } from '../../engine/session/session.ts';
import type { Replay } from './replay.ts';
import { StepperUpdates } from './stepper-updates.ts';
import type { Tab } from './tab.ts';

type OwnParts = Pick<Frame, 'lab' | 'scenarioRevision' | 'stepper' | 'recorder' | 'replay' | 'tap'>;

/** What one window's frames are drawn from: a live session or a recording. */
export interface FrameSource {
  session: Pick<Session, 'ledger' | 'diagnosis' | 'info' | 'sql'>;
  nameOf(profile: Profile): string;
  /** Returns the function that stops it. */
  watch(onEvidence: (changes: readonly Change[], at: number) => void, onChange: () => void): () => void;
  take(): OwnParts;
}

export function liveSource({ session, lab, tap, origin }: Tab): FrameSource {
  const stepper = new StepperUpdates(session);
  const fromFile = origin?.queue.definition;
  let scenarioRevision = 0;
  let tapSent: TapView | undefined;
  function takeTap(): Pick<Frame, 'tap'> {
    if (tap?.view === tapSent) return {};
    tapSent = tap?.view;
    return { tap: tapSent };
  }
  return {
    session,
    nameOf: (profile) => (fromFile || profile.library ? profile.name : 'table'),
    watch(onEvidence, onChange) {
      const stops = [
        session.subscribe((changes, { at }) => onEvidence(changes, at)),
        session.stepper.subscribe(onChange),
        session.recorder.onChange(onChange),
        tap?.onChange(onChange),
        lab?.onChange(onChange),
        lab?.scenarios.onChange(() => {
          scenarioRevision++;
          onChange();
        }),
      ];
      return () => {
        for (const stop of stops) stop?.();
      };
    },
    take: () => ({
      lab: lab?.status ?? null,
      scenarioRevision,
      recorder: session.recorder.status,
      replay: null,
      ...stepper.take(),
      ...takeTap(),
    }),
  };
}

export function replaySource({ state: { ledger, diagnosis }, info, view }: Replay): FrameSource {
  return {
    session: { ledger, diagnosis, info, sql: { listen: listenSql(new Set(ledger.listener.channels)), inspect: null } },
    nameOf: (profile) => (profile.library ? profile.name : 'table'),
    watch(onEvidence) {
      onEvidence([], view.to);
      return () => {};
    },
    take: () => ({ lab: null, scenarioRevision: 0, recorder: null, replay: view }),
  };
}
