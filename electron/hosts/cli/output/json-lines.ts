import { toCheck } from '../../../../shared/diagnosis/describe.ts';
import type { Change } from '../../../../shared/findings/finding.ts';
import { reasonOf } from '../../../../shared/ledger/decision.ts';
import type { HintEntry, Totals } from '../../../../shared/ledger/entries.ts';
import type { StepRecord } from '../../../../shared/steps/state.ts';
import type { Format } from './format.ts';
import { json } from './printable.ts';

const time = (at: number) => new Date(at).toISOString();

export class JsonLines implements Format {
  // The hints of a burst differ only in their payload, so the rest of the line is made once.
  #lastHint = { at: Number.NaN, channel: '', pid: 0, before: '', after: '' };

  heading(): string[] {
    return [];
  }

  changes(changes: readonly Change[]): string[] {
    return changes.filter(({ type }) => type !== 'finding-ended').map((change) => this.#line(change));
  }

  step(record: StepRecord): string[] {
    return [json({ ...record, at: time(record.at) })];
  }

  dropped(lines: number, at: number): string {
    return json({ type: 'dropped', at: time(at), lines });
  }

  summary(totals: Totals, at: number): string {
    return json({ type: 'summary', at: time(at), ...totals });
  }

  #line(change: Change): string {
    if (change.type === 'hint') return this.#hintLine(change);
    if (change.type === 'finding')
      return json({ type: 'finding', at: time(change.at), key: change.key, ...toCheck(change) });
    if (change.type === 'decision' && change.until !== undefined)
      return json({ ...change, at: time(change.at), reason: reasonOf(change), until: undefined });
    const span = change.type === 'gap' && { from: time(change.from), to: change.to === null ? null : time(change.to) };
    return json({ ...change, at: time(change.at), ...span });
  }

  #hintLine({ at: exactly, channel, payload, pid }: HintEntry): string {
    const at = Math.floor(exactly);
    if (at !== this.#lastHint.at || channel !== this.#lastHint.channel || pid !== this.#lastHint.pid) {
      const before = `{"type":"hint","at":"${time(at)}","channel":${json(channel)},"payload":`;
      this.#lastHint = { at, channel, pid, before, after: `,"pid":${pid}}` };
    }
    return this.#lastHint.before + json(payload) + this.#lastHint.after;
  }
}
