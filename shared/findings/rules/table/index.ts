import type { Rule } from '../../check.ts';

export const TABLE_RULES: Rule[] = [];
