import type { Frame, View } from '../../../shared/contract/frame.ts';
import { cautionsOf, type Profile, tableLabel } from '../../../shared/profiles/profile.ts';
import { ActionCount } from '../../../shared/view/action-count.ts';
import { Projection } from '../../../shared/view/projection.ts';
import { Timeline } from '../../../shared/view/timeline/timeline.ts';
import { DiagnosisUpdates } from './diagnosis-updates.ts';
import { Pacer } from './pacer.ts';
import { StepperUpdates } from './stepper-updates.ts';
import type { Tab } from './tab.ts';

/** One window's frames for one session. */
export class FrameStream {
  readonly #tab: Tab;
  readonly #projection: Projection;
  readonly #actions: ActionCount;
  readonly #diagnosis: DiagnosisUpdates;
  readonly #stepper: StepperUpdates;
  readonly #timeline: Timeline;
  readonly #pacer: Pacer;
  readonly #unsubscribe: ((() => void) | undefined)[];
  #scenarioRevision = 0;

  constructor(tab: Tab, view: View, send: (frame: Frame) => void) {
    this.#tab = tab;
    this.#projection = new Projection(tab.session.ledger, view, tab.session.diagnosis);
    this.#diagnosis = new DiagnosisUpdates(tab.session);
    this.#stepper = new StepperUpdates(tab.session);
    this.#timeline = new Timeline(tab.session, view.timeline);
    this.#pacer = new Pacer((number) => send(this.#frame(number)));
    this.#actions = new ActionCount(tab.session.ledger.rows);
    this.#unsubscribe = [
      tab.session.subscribe((changes, { at }) => {
        this.#timeline.note(changes, at);
        this.#actions.note(changes);
        this.#pacer.changed();
      }),
      tab.session.stepper.subscribe(() => this.#pacer.changed()),
      tab.lab?.onChange(() => this.#pacer.changed()),
      tab.lab?.scenarios.onChange(() => {
        this.#scenarioRevision++;
        this.#pacer.changed();
      }),
    ];
    this.#pacer.changed();
  }

  setView(view: View): void {
    this.#projection.setView(view);
    this.#timeline.view = view.timeline;
    this.#pacer.changed();
  }

  acknowledge(number: number): void {
    this.#pacer.acknowledge(number);
  }

  stop(): void {
    this.#pacer.stop();
    for (const unsubscribe of this.#unsubscribe) unsubscribe?.();
  }

  #nameOf(profile: Profile): string {
    const { origin } = this.#tab;
    const fromFile = origin?.queue.definition && !origin.choices;
    return fromFile || profile.library ? profile.name : 'table';
  }

  #frame(number: number): Frame {
    const { sessionId, session, lab } = this.#tab;
    const { profile, listener, inspection, totals } = session.ledger;
    return {
      sessionId,
      number,
      info: session.info,
      table: profile && tableLabel(profile),
      profile: profile && { name: this.#nameOf(profile), cautions: cautionsOf(profile) },
      payload: profile?.payload ?? 'opaque',
      listener,
      inspection: inspection?.disposition
        ? {
            at: inspection.startedAt,
            cause: inspection.cause,
            disposition: inspection.disposition,
            reason: inspection.reason,
          }
        : null,
      totals: { ...totals, actions: this.#actions.value },
      lab: lab?.status ?? null,
      scenarioRevision: this.#scenarioRevision,
      timeline: this.#timeline.project(),
      ...this.#diagnosis.take(),
      ...this.#stepper.take(),
      ...this.#projection.project(session.sql),
    };
  }
}
