import type { DefinitionInput } from '../definition.ts';

export const LIBRARIES: DefinitionInput[] = [
  // end of list
];
