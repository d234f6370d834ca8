import { type Definition, definitionSchema } from './definition.ts';
import { LIBRARIES } from './libraries/index.ts';

export const BUILT_IN: Definition[] = LIBRARIES.map((library) => definitionSchema.parse(library));

const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');

/** In any letter case, with or without its hyphen or underscore. */
export function builtIn(name: string): Definition | undefined {
  return BUILT_IN.find((definition) => plain(definition.name) === plain(name));
}
