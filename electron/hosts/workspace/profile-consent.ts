import type { Definition } from '../../../shared/profiles/definition.ts';
import { builtIn } from '../../../shared/profiles/libraries/built-in.ts';
import { absolutePath } from '../../engine/connect/strings/user-files.ts';
import type { Environment } from '../../engine/connect/target.ts';
import { loadProfileFile } from '../../engine/profiles/load-file.ts';

/** A profile file is code. Consent is to its content, so a file that has changed is asked about again. */
export class ProfileConsent {
  readonly #given = new Set<string>();

  give(definition: Definition): void {
    this.#given.add(JSON.stringify(definition));
  }

  /** Null for a built-in profile, or none. Use the definition returned: the file may change after this read. */
  async load(name: string | undefined, env: Environment) {
    if (name === undefined || builtIn(name)) return null;
    const file = absolutePath(env, name);
    const definition = await loadProfileFile(file);
    return { file, definition, given: this.#given.has(JSON.stringify(definition)) };
  }
}
