import type { Evidence } from '../evidence/evidence.ts';
import type { Change, RowEntry } from '../ledger/entries.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { isUnproven } from '../profiles/profile.ts';
import { isFaultCode, isHoldCode } from '../waits/cause.ts';
import { WaitLog } from '../waits/wait-log.ts';
import { WorkerLog } from '../workers/worker-log.ts';
import { Activity } from './activity.ts';
import type { Check, Outcome, Rule } from './check.ts';
import { FindingsLog } from './findings-log.ts';
import { RULES } from './rules/index.ts';
import { type Situation, SURVEYS_APART_MS } from './situation.ts';
import { moment } from './wording.ts';

const RECENT_ROWS = 1_000;
const CLOCK_SAMPLES = 10;
const CODES = RULES.map(({ code }) => code);
const RULES_WITHOUT_TAP = RULES.filter(({ seen }) => seen !== 'tap');

/** Follows the workers beside a ledger, and runs the rules over both. Like the ledger, it has no clock and no I/O. */
export class Diagnosis {
  readonly workers = new WorkerLog();
  readonly waits: WaitLog;
  readonly findings = new FindingsLog();
  /** What the rules saw when they last ran. */
  situation: Situation | null = null;
  readonly #ledger: Ledger;
  readonly #recent = new Set<RowEntry>();
  #surveys: Situation['survey'][] = [];
  #offsets: number[] = [];
  #reviewed: Ledger['inspection'] = null;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.waits = new WaitLog(ledger);
  }

  /** Doorbell's clock less the server's. An answer takes time to arrive, so the least of the samples is the truest. */
  get clockOffset(): number {
    return this.#offsets.length > 0 ? Math.min(...this.#offsets) : 0;
  }

  /** Call after the ledger has folded the same evidence. */
  apply(evidence: Evidence, changes: readonly Change[]): Change[] {
    for (const change of changes) if (change.type === 'row') this.#noteMoved(change.id);
    switch (evidence.type) {
      case 'profile':
        this.workers.listenerName = evidence.profile.listenerName;
        return [];
      case 'marks':
        this.workers.mark(evidence.marks, this.#channels);
        return [];
      case 'wire':
        this.workers.witness(evidence.events, this.#channels, this.clockOffset);
        return [];
      case 'backends-failed':
        this.workers.failure = evidence.reason;
        return [];
      case 'backends':
        this.#offsets = [...this.#offsets.slice(1 - CLOCK_SAMPLES), evidence.at - evidence.serverTime];
        this.workers.sample(evidence, this.#channels);
        return this.#review(evidence.at);
      case 'survey':
        if (evidence.survey.history && 'value' in evidence.survey.history)
          this.waits.notePast(evidence.survey.history.value);
        this.#noteSurvey({ ...evidence.survey, at: evidence.at - this.clockOffset });
        return this.#review(evidence.at);
      case 'rows':
        this.waits.noteRows(evidence.rows);
        return [];
      case 'inspection-ended':
        this.waits.noteRows(evidence.rows);
        return this.#ledger.inspection !== this.#reviewed ? this.#review(evidence.at) : [];
      default:
        return [];
    }
  }

  /** Every rule's answer now. One that has passed since it was found live is still reported, as a warning. */
  checks(at: number): Check[] {
    const situation = this.#situationAt(at);
    return this.#rules.map((rule) => {
      const { quiet: _, ...outcome } = run(rule, situation);
      const past = this.findings.get(rule.code);
      if (!past || outcome.status === 'warn' || outcome.status === 'fail') return { code: rule.code, ...outcome };
      const { code, basis, summary, evidence, remedy, jobs } = past;
      return {
        code,
        status: 'warn',
        basis,
        summary,
        evidence: [...evidence, `Last seen at ${moment(past.lastAt)}.`],
        remedy,
        jobs,
      };
    });
  }

  /** Brings the waits up to this time. */
  review(at: number): void {
    const { clockOffset, workers } = this;
    const openUntil = (transactionAt: number) => workers.openTransactions.get(transactionAt)?.until;
    this.waits.review({ now: at - clockOffset, clockOffset, workers: workers.history, openUntil });
  }

  get #rules(): readonly Rule[] {
    return this.workers.wire.hasSeenWorker ? RULES : RULES_WITHOUT_TAP;
  }

  get #channels(): string[] {
    return [...new Set([...(this.#ledger.profile?.channels ?? []), ...this.#ledger.listener.channels])];
  }

  /** Two surveys in quick succession cannot show that anything lasts, and a finding would lapse between them. */
  #noteSurvey(survey: NonNullable<Situation['survey']>): void {
    const [last = null, earlier = null] = this.#surveys;
    const isTooRecent = last !== null && survey.at - last.at < SURVEYS_APART_MS;
    this.#surveys = [survey, (isTooRecent && earlier) || last];
  }

  #noteMoved(id: string): void {
    const row = this.#ledger.rows.get(id);
    // A backlog would push out the few rows that tell what the workers did.
    if (!row || (row.fact.state === 'ready' && row.story.notReadyAt === null && row.fact.pickedUpAt === null)) return;
    this.#recent.delete(row);
    this.#recent.add(row);
    if (this.#recent.size > RECENT_ROWS) this.#recent.delete(this.#recent.values().next().value as RowEntry);
  }

  #situationAt(at: number): Situation {
    const offset = this.clockOffset;
    const toServer = (time: number) => time - offset;
    const [survey = null, earlierSurvey = null] = this.#surveys;
    const history = survey?.history && 'value' in survey.history ? survey.history.value : [];
    const activity = new Activity(this.#ledger, [...this.#recent], history, this.workers, toServer, toServer(at));
    const { workers } = this;
    return {
      now: toServer(at),
      toServer,
      ledger: this.#ledger,
      channels: this.#channels,
      workers,
      activity,
      survey,
      earlierSurvey,
    };
  }

  #review(at: number): Change[] {
    this.#reviewed = this.#ledger.inspection;
    if (this.workers.sampledAt === null) return [];
    const situation = this.#situationAt(at);
    this.situation = situation;
    const explained = new Set<string>();
    const troubles = this.#rules.flatMap((rule): Check[] => {
      const { quiet, ...outcome } = run(rule, situation);
      if (quiet || (outcome.status !== 'warn' && outcome.status !== 'fail')) return [];
      if (outcome.jobs.length > 0 && outcome.jobs.every((id) => explained.has(id))) return [];
      for (const id of outcome.jobs) explained.add(id);
      return [{ code: rule.code, ...outcome }];
    });
    const faults = troubles.flatMap(({ code, basis, jobs }) =>
      isFaultCode(code) ? { code, basis, jobs: isHoldCode(code) && code !== 'table-locked' ? jobs : null } : [],
    );
    this.waits.noteFaults(faults, situation.now);
    this.review(at);
    return this.findings.update(troubles, CODES, at);
  }
}

function run(rule: Rule, situation: Situation): Outcome {
  const outcome = rule.check(situation);
  return outcome.basis === 'observed' && isUnproven(situation.ledger.profile)
    ? { ...outcome, basis: 'inferred' }
    : outcome;
}
