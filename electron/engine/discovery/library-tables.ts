import type { Installation } from '../profiles/detect.ts';
import type { SurveyedTable } from './survey.ts';

/** Whether a table is one that a library keeps beside its jobs, and so no queue of its own. */
export function belongsTo({ schema, name, bells }: SurveyedTable, installation: Installation): boolean {
  if (schema !== installation.schema) return false;
  const { definition, table, match } = installation;
  if (definition.detect?.siblings?.some((sibling) => sibling.replace('{{match}}', () => match) === name)) return true;
  const prefix = definition.name.replaceAll('-', '_');
  if (name.startsWith(`${prefix}_`)) return true;
  // A library that does not put its name on its tables expects a schema to itself, unless it was given a shared one.
  return !table.startsWith(prefix) && schema !== 'public' && bells.length === 0;
}
