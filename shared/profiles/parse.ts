import { z } from 'zod';
import { parseDocument } from '../json-document.ts';
import { UserError } from '../user-error.ts';
import { type Definition, definitionSchema } from './definition.ts';

const VERSION = definitionSchema.shape.version.value;
const MOST_FAULTS = 3;

export function unusableProfile(label: string, cause: string, remedy = 'correct it, or name another'): UserError {
  return new UserError(`The profile ${label} ${cause}; ${remedy}.`);
}

/** `label` names the file in errors. */
export function parseDefinition(text: string | Uint8Array, label: string): Definition {
  const value = parseDocument(text, VERSION, (cause, remedy) => unusableProfile(label, cause, remedy));
  const { data, error } = definitionSchema.safeParse(value);
  if (!error) return data;
  const faults = error.issues.flatMap((issue) => faultsOf(issue, []));
  const more = faults.length > MOST_FAULTS ? `, and in ${faults.length - MOST_FAULTS} more` : '';
  throw unusableProfile(label, `is wrong ${faults.slice(0, MOST_FAULTS).join(', ')}${more}`);
}

function faultsOf(issue: z.core.$ZodIssue, outer: PropertyKey[]): string[] {
  const path = [...outer, ...issue.path];
  const at = (expected: string, place = path) => `at ${z.core.toDotPath(place) || 'its top'} (${expected})`;
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => at('there is no such field', [...path, key]));
  if (issue.code === 'too_small' && issue.origin === 'string') return [at('expected some text, received none')];
  if (issue.code === 'invalid_union') {
    // The form with the fewest faults is the one that was meant.
    const [nearest] = issue.errors
      .map((form) => form.flatMap((inner) => faultsOf(inner, path)))
      .sort((a, b) => a.length - b.length);
    if (nearest) return nearest;
  }
  return [
    at(issue.message.replace(/^(Invalid \w+|Too small): /, '').replace('received undefined', 'but it is missing')),
  ];
}

/** The JSON Schema of a profile file. */
export function profileJsonSchema(): object {
  return {
    ...z.toJSONSchema(definitionSchema, { io: 'input', target: 'draft-7' }),
    title: 'Doorbell profile',
    oneOf: [{ required: ['table'] }, { required: ['detect'] }],
  };
}
