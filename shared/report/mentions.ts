import type { Evidence } from '../evidence/evidence.ts';
import type { Survey } from '../evidence/survey.ts';

export type IdentityKind = 'role' | 'application' | 'host' | 'database' | 'transaction';

const KEPT_CHARACTERS = 1_000_000;

/** Distinct texts, up to a fixed size. */
class Texts {
  readonly kept = new Set<string>();
  overflowed = false;
  #characters = 0;

  add(text: string | null | undefined): void {
    if (!text || this.kept.has(text)) return;
    if (this.#characters + text.length > KEPT_CHARACTERS) this.overflowed = true;
    else {
      this.#characters += text.length;
      this.kept.add(text);
    }
  }
}

/** Every identity and error text that the evidence held. A finding's sentences outlive the evidence that they quote. */
export class Mentions {
  readonly errors = new Texts();
  readonly identities: Record<IdentityKind, Texts> = {
    role: new Texts(),
    application: new Texts(),
    host: new Texts(),
    database: new Texts(),
    transaction: new Texts(),
  };

  note(evidence: Evidence): void {
    if ('reason' in evidence) this.errors.add(evidence.reason);
    if (evidence.type === 'survey') this.#noteSurvey(evidence.survey);
    for (const event of evidence.type === 'wire' ? evidence.events : []) {
      if (event.kind === 'turned-away') this.errors.add(event.reason);
      if (event.kind !== 'opened') continue;
      this.identities.role.add(event.role);
      this.identities.application.add(event.name);
    }
    if (evidence.type !== 'backends') return;
    for (const { role, name, address, database } of evidence.backends) {
      this.identities.role.add(role);
      this.identities.application.add(name);
      this.identities.host.add(address);
      this.identities.database.add(database);
    }
  }

  /** By field name and at any depth, so that a new probe is covered. */
  #noteSurvey(part: Survey | object): void {
    const { role, database, transaction } = this.identities;
    const homes: Record<string, Texts> = { role, owner: role, database, gid: transaction, failure: this.errors };
    for (const [field, value] of Object.entries(part)) {
      if (typeof value === 'string') homes[field]?.add(value);
      else if (typeof value === 'object' && value !== null) this.#noteSurvey(value);
    }
  }
}
