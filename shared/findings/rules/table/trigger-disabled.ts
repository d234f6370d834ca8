import { fires, type Trigger } from '../../../evidence/table-survey.ts';
import { quoteName, quoteTable } from '../../../quote.ts';
import { type Outcome, pass, type Rule } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { count } from '../../wording.ts';
import { bells, given, partOf, settingLine, silentRows, triggerLabel } from './common.ts';

export const triggerDisabled: Rule = {
  code: 'trigger-disabled',
  seen: 'snapshot',
  check: given(['triggers', 'storage'], ({ triggers, storage }, situation) => {
    const ringing = bells(triggers, situation);
    const silent = silentRows(situation);
    const found = (summary: string, evidence: string[], remedy: string): Outcome => ({
      status: silent.length > 0 ? 'fail' : 'warn',
      basis: 'observed',
      // Producers may notify by themselves.
      quiet: silent.length === 0,
      summary,
      evidence: [...evidence, ...(silent.length > 0 ? [`${count(silent.length, 'new job')} came with no hint.`] : [])],
      remedy,
      jobs: silent.map(({ id }) => id),
    });

    const off = lacking(ringing, (trigger) => fires(trigger) || (trigger.enabled === 'R' && storage.subscribed));
    if (off[0]) {
      return found(
        `The trigger ${triggerLabel(off[0])} would ring the bell, but it does not fire.`,
        off
          .slice(0, 10)
          .map(
            (trigger) =>
              `${triggerLabel(trigger)} is ${trigger.enabled === 'D' ? 'disabled' : 'enabled only for replica sessions'}.`,
          ),
        enable(off, off.some(({ enabled }) => enabled === 'R') ? 'ALWAYS ' : ''),
      );
    }

    const ordinary = lacking(ringing, ({ enabled }) => enabled === 'A' || enabled === 'R');
    const replicas = [
      ...storage.settings
        .filter(({ name, value }) => name === 'session_replication_role' && value === 'replica')
        .map(settingLine),
      ...(storage.subscribed ? ['Logical replication writes to this table, as a replica session.'] : []),
    ];
    if (ordinary[0] && replicas.length > 0) {
      const summary = `The trigger ${triggerLabel(ordinary[0])} does not fire in replica sessions, and some writers are such sessions.`;
      return { ...found(summary, replicas, enable(ordinary, 'ALWAYS ')), basis: 'inferred' };
    }
    if (ordinary[0] && silent.length > 0 && shouldHaveRung(triggers, situation)) {
      const summary = `The trigger ${triggerLabel(ordinary[0])} is enabled, yet new jobs came without a hint.`;
      const causes =
        'A producer may SET session_replication_role = replica, or disable the trigger while it writes. Neither can be seen from here.';
      return { ...found(summary, [causes], enable(ordinary, 'ALWAYS ')), status: 'warn', basis: 'inferred' };
    }
    return pass(ringing.length > 0 ? 'The triggers that ring are enabled.' : 'No trigger that rings is disabled.');
  }),
};

/** The triggers that do not work, and whose events no other trigger on their table rings for. */
function lacking(triggers: readonly Trigger[], works: (trigger: Trigger) => boolean): Trigger[] {
  const events = ({ schema, table, onInsert, onUpdate }: Trigger) =>
    [onInsert && 'insert', onUpdate && 'update'].filter(Boolean).map((event) => JSON.stringify([schema, table, event]));
  const covered = new Set(triggers.filter(works).flatMap(events));
  return triggers.filter((trigger) => events(trigger).some((event) => !covered.has(event)));
}

/** Only rows from between two surveys count: a trigger may have been repaired before, or disabled since. */
function shouldHaveRung(triggers: readonly Trigger[], situation: Situation): boolean {
  const isSure = (all: readonly Trigger[]) => {
    const inserting = bells(all, situation).filter(({ onInsert }) => onInsert);
    const always = (trigger: Trigger) =>
      fires(trigger) &&
      !trigger.conditional &&
      !trigger.onParent &&
      trigger.rings.every(({ channel }) => channel !== null);
    return inserting.length > 0 && inserting.every(always);
  };
  const { earlierSurvey, survey, toServer } = situation;
  const isRecent = silentRows(situation)
    .map(({ story }) => toServer(story.readyAt ?? 0))
    .some((at) => at > (earlierSurvey?.at ?? 0) && at <= (survey?.at ?? 0));
  return isRecent && isSure(triggers) && isSure(partOf(earlierSurvey, 'triggers') ?? triggers);
}

function enable(triggers: readonly Trigger[], how: string): string {
  return triggers
    .map(
      ({ schema, table, name }) =>
        `ALTER TABLE ${quoteTable({ schema, name: table })} ENABLE ${how}TRIGGER ${quoteName(name)};`,
    )
    .join('\n');
}
