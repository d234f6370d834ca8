import type { QueueRequest, Route, Stage } from '../../../shared/contract/connections.ts';
import type { Label } from '../../../shared/contract/requests.ts';
import type { Trust } from '../../engine/connect/ssh/host-keys.ts';
import type { Environment } from '../../engine/connect/target.ts';
import type { SessionOptions } from '../../engine/session/options.ts';
import { testConnection } from '../../engine/session/test-connection.ts';
import { openRoute } from '../../engine/settings/open-route.ts';
import type { HostKeyQuestions } from './host-key-questions.ts';
import type { ProfileConsent } from './profile-consent.ts';
import type { SavedConnections } from './saved-connections.ts';

export interface ConnectRequest extends Pick<SessionOptions, 'queue' | 'passive' | 'workers' | 'intervals' | 'record'> {
  route: Route;
  password?: string;
  passwordCommand?: string;
  /** A saved connection's id. Its secrets and label apply only while `route` is the saved one. */
  saved?: string;
  label?: Label;
  /** In place of the workspace's own variables. */
  env?: Environment;
  /** In place of asking in the window. */
  trust?: Trust;
  /** What opens each hand-made table as the user has corrected it, by `schema.name`. */
  corrected?: Record<string, QueueRequest>;
  /** Arms the first session that this request opens, and none that it is switched to. */
  arm?: { typedName?: string };
}

interface Parts {
  env(): Environment;
  saved: SavedConnections;
  hostKeys: HostKeyQuestions;
  consent: ProfileConsent;
  /** With no window attached, nobody could ever answer a question. */
  canAsk(): boolean;
}

/** Turns what a window asks for into a route to the database, with its saved secrets and its label. */
export class Connector {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async withRoute<Result>(
    request: ConnectRequest,
    use: (options: SessionOptions, label: Label | null) => Promise<Result>,
  ): Promise<Result> {
    const { route, queue, passive, workers, intervals, env = this.#parts.env() } = request;
    const { saved: store, hostKeys, canAsk } = this.#parts;
    const saved = await store.unedited(request.saved, route);
    const given = request.password || request.passwordCommand;
    const { password, passwordCommand } = saved && !given ? await store.secretsOf(saved.id) : request;
    const ask: Trust = async (key) => canAsk() && hostKeys.ask(key, request);
    const opened = openRoute(route, { env, password, passwordCommand, trust: request.trust ?? ask });
    try {
      // A saved production connection stays one, whatever the page calls it.
      const label = saved?.environment === 'production' ? saved : (request.label ?? saved);
      return await use(
        { ...opened, queue, passive, workers, intervals, record: request.record },
        label && {
          name: label.name.trim() || opened.target.database,
          colour: label.colour,
          environment: label.environment,
        },
      );
    } catch (error) {
      await opened.close();
      throw error;
    } finally {
      hostKeys.refuse(request);
    }
  }

  async test(request: ConnectRequest, onStage: (stage: Stage) => void): Promise<void> {
    const file = await this.#parts.consent.load(request.queue.profile, request.env ?? this.#parts.env());
    const unseen = file && !file.given;
    // A channel alone leaves out the stage that would run the profile.
    const queue = unseen ? { channels: ['doorbell_test'] } : { ...request.queue, definition: file?.definition };
    const stages = await this.withRoute({ ...request, queue }, (options) => testConnection(options, onStage));
    if (!unseen || stages.some(({ status }) => status === 'fail')) return;
    onStage({
      name: 'queue',
      status: 'warn',
      detail: 'The profile is valid, but was not run. Connect to review its SQL.',
    });
  }
}
